import { Subscription } from 'rxjs';
import { LONGEST_TIMER_MS } from '../util/deadline.js';

/** A timer for tidying up, which is no reason for the process to stay alive. */
export function expiry(ms: number, expire: () => void): Subscription {
  if (ms === Infinity) return new Subscription();
  const timer = setTimeout(expire, Math.min(ms, LONGEST_TIMER_MS)).unref();
  return new Subscription(() => clearTimeout(timer));
}
