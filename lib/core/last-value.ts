import type { Observer, Subscription } from 'rxjs';
import { feed } from '../util/result.js';
import type { OpenCall } from './open-call.js';

/** Runs a step of a call. Its output is its last value, once it completes, or `null` if none. */
export function feedLastValue(
  call: OpenCall,
  step: () => unknown,
  observer: Observer<unknown>,
  lifetime: Subscription,
): void {
  let last: unknown = null;
  const collector: Observer<unknown> = {
    next(value) {
      last = value;
      call.hasEmitted = true;
    },
    error: (error: unknown) => observer.error(error),
    complete() {
      call.hasEmitted = false;
      observer.next(last);
      observer.complete();
    },
  };
  feed(step, collector, lifetime, call.settings);
}
