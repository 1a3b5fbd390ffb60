import { asyncScheduler } from 'rxjs';

/**
 * Milliseconds by a clock that never jumps, as `Date.now()` does when a laptop wakes or its clock
 * is set. Under a TestScheduler it is virtual time, whichever way in the test uses.
 */
export function now(): number {
  const scheduled = asyncScheduler.now();
  // Virtual time starts at 0, decades before the wall clock.
  const isVirtual = scheduled < Date.now() / 2;
  return isVirtual ? scheduled : performance.timeOrigin + performance.now();
}
