import { Subscription } from 'rxjs';
import { ErrorCode, TesseronError } from '../protocol/errors.js';

/** Counts what each principal has open, so that nobody can use up a limit for everyone. */
export class Quota {
  readonly #used = new Map<string, number>();

  constructor(
    private readonly name: string,
    private readonly limit = Infinity,
  ) {}

  /** Holds `count` places until the Subscription ends. It throws if they are not free. */
  take(owner: string, count = 1): Subscription {
    if ((this.#used.get(owner) ?? 0) + count > this.limit)
      throw new TesseronError(
        ErrorCode.InternalError,
        `Too many open ${this.name}: limits.${this.name} is ${this.limit}`,
      );
    this.#add(owner, count);
    return new Subscription(() => this.#add(owner, -count));
  }

  #add(owner: string, count: number): void {
    const used = (this.#used.get(owner) ?? 0) + count;
    if (used === 0) this.#used.delete(owner);
    else this.#used.set(owner, used);
  }
}
