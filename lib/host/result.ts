import { isObservable, Observable, type Subscriber } from 'rxjs';
import type { OnError } from '../protocol/errors.js';
import { ignoreRejection } from '../util/ignore-rejection.js';
import { ContainingSubscriber, isThenable } from '../util/contain.js';

/** What a handler may return: a value, a Promise, an Observable, or a Promise of an Observable. */
export type HandlerResult<T> = T | Observable<T> | PromiseLike<T | Observable<T>>;

/** How the app's code is run. */
export interface Guard {
  readonly onError: OnError;
  /** Set in virtual time, where a Promise would never settle: the error to fail with instead. */
  readonly promiseError?: Error;
}

/** Feeds a subscriber from any kind of result. Only a Promise costs a tick. */
export function deliver<T>(
  produce: () => HandlerResult<T>,
  subscriber: Subscriber<T>,
  guard: Guard,
): void {
  try {
    const result = produce();
    if (isObservable(result)) {
      result.subscribe(subscriber);
    } else if (!isThenable(result)) {
      subscriber.next(result);
      subscriber.complete();
    } else if (guard.promiseError) {
      void ignoreRejection(result);
      subscriber.error(guard.promiseError);
    } else {
      result.then(
        (resolved) => subscriber.closed || deliver(() => resolved as T, subscriber, guard),
        (error) => subscriber.error(error),
      );
    }
  } catch (error) {
    subscriber.error(error);
  }
}

/** The same as a cold Observable: each subscription runs `produce` once. */
export const result$ = <T>(produce: () => HandlerResult<T>, guard: Guard): Observable<T> =>
  new Observable<T>((subscriber) =>
    deliver(produce, new ContainingSubscriber(subscriber, guard.onError), guard),
  );
