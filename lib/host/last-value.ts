import type { Observer } from 'rxjs';
import { orNull } from '../protocol/json-values.js';
import type { Invocation } from './invocation.js';

/** Settles an invocation with its handler's last value, or with its error. */
export class LastValue implements Observer<unknown> {
  #value: unknown;

  constructor(private readonly invocation: Invocation) {}

  next(value: unknown): void {
    this.#value = value;
    this.invocation.hasEmitted = true;
  }

  error(error: unknown): void {
    this.invocation.settle('failed', error);
  }

  complete(): void {
    this.invocation.settle('succeeded', orNull(this.#value));
  }
}
