import { asyncScheduler } from 'rxjs';

const ALLOWED_FAILURES = 5;
const WINDOW_MS = 60_000;
const LOCKOUT_MS = 60_000;

/** Five wrong codes within a minute stop all guessing for a minute. */
export class Lockout {
  #failedAt: number[] = [];
  #lockedUntil = -Infinity;

  get isLocked(): boolean {
    return asyncScheduler.now() < this.#lockedUntil;
  }

  recordFailure(): void {
    const now = asyncScheduler.now();
    this.#failedAt = [...this.#failedAt.filter((time) => now - time < WINDOW_MS), now];
    if (this.#failedAt.length >= ALLOWED_FAILURES) this.#lockedUntil = now + LOCKOUT_MS;
  }

  reset(): void {
    this.#failedAt = [];
  }
}
