import { asyncScheduler, Observable, Subscription, tap, type MonoTypeOperatorFunction } from 'rxjs';
import { ErrorCode, TesseronError } from '../protocol/errors.js';

/** A platform timer with a longer delay fires at once. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Runs `expire` after any delay, in virtual time too; after `Infinity`, never. */
export function after(ms: number, expire: () => void): Subscription {
  if (ms <= LONGEST_TIMER_MS) return asyncScheduler.schedule(expire, ms);
  const chain = new Subscription();
  if (ms !== Infinity) chain.add(after(LONGEST_TIMER_MS, () => chain.add(after(ms - LONGEST_TIMER_MS, expire))));
  return chain;
}

/** Fails with -32002 unless the source emits within `ms`. The message reads "`what` within N ms". */
export function deadline<T>(ms: number, what: string): MonoTypeOperatorFunction<T> {
  return (source$) =>
    new Observable((subscriber) => {
      const timer = after(ms, () => subscriber.error(new TesseronError(ErrorCode.Timeout, `${what} within ${ms} ms`)));
      subscriber.add(timer);
      return source$.pipe(tap(() => timer.unsubscribe())).subscribe(subscriber);
    });
}
