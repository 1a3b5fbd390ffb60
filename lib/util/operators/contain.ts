import {
  isObservable,
  noop,
  Observable,
  Subscription,
  type Observer,
  type OperatorFunction,
  type Subscriber,
} from 'rxjs';

type OnError = (error: unknown) => void;

/** A question's Observable can be awaited, but it is a stream first. */
export const isThenable = (value: unknown): value is PromiseLike<unknown> =>
  typeof (value as { then?: unknown } | null | undefined)?.then === 'function' &&
  !isObservable(value);

/** Runs the app's code. What it throws, or rejects with, goes to `onError`. */
export function attempt(run: () => unknown, onError: OnError): void {
  try {
    const result = run();
    if (isThenable(result)) result.then(undefined, onError);
  } catch (error) {
    onError(error);
  }
}

/** The app's `onError`, or a console warning, made safe: its own faults have nowhere to go. */
export function containedReporter(
  onError: OnError = (error) => console.warn('[tesseron-rx]', error),
): OnError {
  return (error) => attempt(() => onError(error), noop);
}

function unsubscribeContained(subscription: Subscription, onError: OnError): void {
  try {
    subscription.unsubscribe();
  } catch (error) {
    for (const cause of (error as { errors?: unknown[] }).errors ?? [error]) onError(cause);
  }
}

/**
 * Subscribes to a stream of the app's, until `lifetime` ends. RxJS would rethrow a teardown's
 * error at whichever timer ended the stream; here it goes to `onError`.
 */
export function subscribeContained<T>(
  source$: Observable<T>,
  observer: Observer<T>,
  lifetime: Subscription,
  onError: OnError,
): void {
  let upstream!: Subscriber<T>;
  const stop = (): void => unsubscribeContained(upstream, onError);
  // This gives us the subscriber before the first value, so that a synchronous source can stop.
  new Observable<T>((subscriber) => void (upstream = subscriber)).subscribe({
    next: (value) => observer.next(value),
    error(error: unknown) {
      observer.error(error);
      stop();
    },
    complete() {
      observer.complete();
      stop();
    },
  });
  lifetime.add(stop);
  try {
    // RxJS 6 does not tie its teardown to our subscriber by itself.
    upstream.add(source$.subscribe(upstream));
  } catch (error) {
    if (upstream.closed) onError(error);
    else upstream.error(error);
  }
}

type Callbacks<T> = [
  observer?: Partial<Observer<T>> | Observer<T>['next'] | null,
  error?: Observer<T>['error'] | null,
  complete?: Observer<T>['complete'] | null,
];

/** An operator's own subscriber, from whichever copy of RxJS. */
const isSubscriber = <T>(observer: Callbacks<T>[0]): observer is Subscriber<T> =>
  typeof observer === 'object' && observer !== null && 'add' in observer && 'closed' in observer;

class ContainedObservable<T> extends Observable<T> {
  constructor(
    private readonly source$: Observable<T>,
    private readonly onError: OnError,
  ) {
    super();
  }

  override pipe(...operators: OperatorFunction<never, unknown>[]): Observable<never> {
    const piped$ = this.source$.pipe(...(operators as [])) as Observable<never>;
    // A wrapper would hide the `connect` that `publish()` adds.
    return 'connect' in piped$ ? piped$ : contained(piped$, this.onError);
  }

  override subscribe(...[first, error, complete]: Callbacks<T>): Subscription {
    const { source$, onError } = this;
    if (isSubscriber(first)) return source$.subscribe(first);
    const observer =
      typeof first === 'function' || !first ? { next: first, error, complete } : first;
    const lifetime = new Subscription();
    const end = (tell: () => unknown): void => {
      attempt(tell, onError);
      lifetime.unsubscribe();
    };
    const guarded: Observer<T> = {
      next: (value) => attempt(() => observer.next?.(value), onError),
      error: (cause: unknown) =>
        end(() => (observer.error ? observer.error(cause) : onError(cause))),
      complete: () => end(() => observer.complete?.()),
    };
    subscribeContained(source$, guarded, lifetime, onError);
    return lifetime;
  }
}

/**
 * A stream for the app to subscribe to, also through `pipe`. RxJS would rethrow a subscriber's
 * error from a timer, and so end the process; here it goes to `onError`.
 */
export const contained = <T>(source$: Observable<T>, onError: OnError): Observable<T> =>
  new ContainedObservable(source$, onError);
