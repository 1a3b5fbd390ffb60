import { asyncScheduler } from 'rxjs';

/** Virtual time starts at 0, decades before the wall clock, which passed this in 1985. */
const VIRTUAL_TIME_ENDS_MS = 5e11;

/**
 * Milliseconds by a clock that never jumps, as `Date.now()` does when a laptop wakes or its clock
 * is set. Under a TestScheduler it is virtual time, whichever way in the test uses.
 */
export function now(): number {
  const scheduled = asyncScheduler.now();
  return scheduled < VIRTUAL_TIME_ENDS_MS ? scheduled : performance.timeOrigin + performance.now();
}
