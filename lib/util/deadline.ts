import { asyncScheduler, Observable, Subscription, tap, type MonoTypeOperatorFunction } from 'rxjs';

/** A platform timer with a longer delay fires at once. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Runs `expire` after any delay, in virtual time too; after `Infinity`, never. */
export function after(ms: number, expire: () => void): Subscription {
  if (ms <= LONGEST_TIMER_MS) return asyncScheduler.schedule(expire, ms);
  const chain = new Subscription();
  if (ms !== Infinity)
    chain.add(after(LONGEST_TIMER_MS, () => chain.add(after(ms - LONGEST_TIMER_MS, expire))));
  return chain;
}

/** Fails unless the source emits within `ms`. */
export function deadline<T>(
  ms: number,
  toError: (ms: number) => Error,
): MonoTypeOperatorFunction<T> {
  return (source$) =>
    new Observable((subscriber) => {
      const timer = after(ms, () => subscriber.error(toError(ms)));
      subscriber.add(timer);
      return source$.pipe(tap(() => timer.unsubscribe())).subscribe(subscriber);
    });
}
