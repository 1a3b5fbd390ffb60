import { asyncScheduler } from 'rxjs';

/**
 * Milliseconds by a clock that never jumps, as `Date.now()` does when a laptop wakes or its clock
 * is set. Under a TestScheduler it is virtual time, whichever way in the test uses.
 */
export function now(): number {
  // A scheduler reads the wall clock, unless a TestScheduler has given it another.
  const before = Date.now();
  const scheduled = asyncScheduler.now();
  const isWallClock = scheduled === before || (before < scheduled && scheduled <= Date.now());
  return isWallClock ? performance.timeOrigin + performance.now() : scheduled;
}
