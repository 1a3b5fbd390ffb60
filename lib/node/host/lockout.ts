import { now } from '../../util/clock.js';

const ALLOWED_FAILURES = 5;
const WINDOW_MS = 60_000;
const LOCKOUT_MS = 60_000;

/** Five wrong codes within a minute stop all guessing for a minute. */
export class Lockout {
  #failedAt: number[] = [];
  #lockedUntil = -Infinity;

  get isLocked(): boolean {
    return now() < this.#lockedUntil;
  }

  recordFailure(): void {
    const at = now();
    this.#failedAt = [...this.#failedAt.filter((time) => at - time < WINDOW_MS), at];
    if (this.#failedAt.length >= ALLOWED_FAILURES) this.#lockedUntil = at + LOCKOUT_MS;
  }

  reset(): void {
    this.#failedAt = [];
  }
}
