import type { Observer } from 'rxjs';
import type { OpenCall } from './open-call.js';

/** Observes a step of a call, and passes on its output: the last value, or `null` if it had none. */
export class LastValue implements Observer<unknown> {
  #last: unknown = null;

  constructor(
    private readonly call: OpenCall,
    private readonly destination: Observer<unknown>,
  ) {}

  next(value: unknown): void {
    this.#last = value;
    this.call.hasEmitted = true;
  }

  error(error: unknown): void {
    this.destination.error(error);
  }

  complete(): void {
    this.call.hasEmitted = false;
    this.destination.next(this.#last);
    this.destination.complete();
  }
}
