import { isObservable, Observable, switchMap, type Observer, type Subscription } from 'rxjs';
import { ignoreRejection } from '../../util/ignore-rejection.js';
import { attempt, isThenable, subscribeContained } from '../../util/operators/contain.js';
import { discardStream, fromPullStream, isPullStream, type PullStream } from './pull-streams.js';

/** What a handler may return: a value, a Promise, an Observable, or a Promise of an Observable. */
export type HandlerResult<T> = T | Observable<T> | PromiseLike<T | Observable<T>>;

/** The same, or an async generator or a `ReadableStream` in place of the Observable. */
export type AnyResult<T> =
  T | Observable<T> | PullStream<T> | PromiseLike<T | Observable<T> | PullStream<T>>;

/** How the app's code is run. */
export interface RunSettings {
  /** Hears what a teardown throws. */
  readonly onError: (error: unknown) => void;
  /** Set in virtual time, where a Promise would never settle: the error to fail with instead. */
  readonly promiseError?: Error | undefined;
  /** Hears of each Promise of the app's, since unsubscribing does not stop its work. */
  readonly onPromise?: ((promise: PromiseLike<unknown>) => void) | undefined;
}

/** Feeds an observer from any kind of result, until `lifetime` ends. A value costs no tick. */
export function feed<T>(
  produce: () => AnyResult<T>,
  observer: Observer<T>,
  lifetime: Subscription,
  settings: RunSettings,
): void {
  const { onError, promiseError } = settings;
  try {
    const result = produce();
    if (isObservable(result)) {
      subscribeContained(result, observer, lifetime, onError);
    } else if (promiseError && (isThenable(result) || isPullStream(result))) {
      void ignoreRejection(result);
      observer.error(promiseError);
    } else if (isThenable(result)) {
      // A query builder runs once for each `then`, and a Promise of it only once.
      const promise = Promise.resolve(result);
      settings.onPromise?.(promise);
      promise.then(
        (resolved) => {
          if (!lifetime.closed) feed(() => resolved as T, observer, lifetime, settings);
          else attempt(() => isPullStream(resolved) && discardStream(resolved, settings), onError);
        },
        (error) => observer.error(error),
      );
    } else if (isPullStream(result)) {
      subscribeContained(fromPullStream(result, settings), observer, lifetime, onError);
    } else {
      observer.next(result);
      observer.complete();
    }
  } catch (error) {
    observer.error(error);
  }
}

/** Any kind of result as a cold Observable: each subscription runs `produce` once. */
export const result$ = <T>(produce: () => AnyResult<T>, settings: RunSettings): Observable<T> =>
  new Observable<T>((subscriber) => feed(produce, subscriber, subscriber, settings));

/** `then` for a result of one value, which stays synchronous if that value is already there. */
export function andThen<T>(
  result: HandlerResult<T>,
  next: (value: T) => unknown,
  settings: RunSettings,
): unknown {
  if (!isObservable(result) && !isThenable(result)) return next(result);
  return result$<T>(() => result, settings).pipe(
    switchMap((value) => result$(() => next(value), settings)),
  );
}
