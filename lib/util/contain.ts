import {
  noop,
  Observable,
  Subscriber,
  type Observer,
  type Operator,
  type Subscription,
  type TeardownLogic,
} from 'rxjs';

type OnError = (error: unknown) => void;

export const isThenable = (value: unknown): value is PromiseLike<unknown> =>
  typeof (value as { then?: unknown } | null | undefined)?.then === 'function';

/** Runs the app's code. What it throws, or rejects with, goes to `onError`. */
export function attempt(run: () => unknown, onError: OnError): void {
  try {
    const result = run();
    if (isThenable(result)) result.then(undefined, onError);
  } catch (error) {
    onError(error);
  }
}

/** The app's `onError`, or a console warning by default, made safe to call: its own faults have nowhere left to go. */
export function containedReporter(
  onError: OnError = (error) => console.warn('[tesseron-rx]', error),
): OnError {
  return (error) => attempt(() => onError(error), noop);
}

/** Subscribes to the app's Observables. RxJS would rethrow a teardown's error at whichever timer ended the stream. */
export class ContainingSubscriber<T> extends Subscriber<T> {
  constructor(
    destination: Observer<T>,
    private readonly onError: OnError,
  ) {
    super(destination);
  }

  override add(teardown: TeardownLogic): void {
    try {
      super.add(teardown);
    } catch (error) {
      this.onError(error);
    }
  }

  override unsubscribe(): void {
    try {
      super.unsubscribe();
    } catch (error) {
      for (const cause of (error as { errors?: unknown[] }).errors ?? [error]) this.onError(cause);
    }
  }
}

type Callbacks<T> = [
  observer?: Partial<Observer<T>> | Observer<T>['next'] | null,
  error?: Observer<T>['error'] | null,
  complete?: Observer<T>['complete'] | null,
];

/** A stream that the app subscribes to. RxJS would rethrow a subscriber's error from a timer, and so end the process. */
export class ContainedObservable<T> extends Observable<T> {
  constructor(
    private readonly onError: OnError,
    subscribe?: (subscriber: Subscriber<T>) => TeardownLogic,
  ) {
    super(subscribe);
  }

  /** Every operator calls this, which carries the containment through `pipe`. */
  override lift<R>(operator?: Operator<T, R>): Observable<R> {
    return Object.assign(new ContainedObservable<R>(this.onError), { source: this, operator });
  }

  override subscribe(...[first, error, complete]: Callbacks<T>): Subscription {
    if (first instanceof Subscriber) return super.subscribe(first);
    const { onError } = this;
    const observer =
      typeof first === 'function' || !first ? { next: first, error, complete } : first;
    const guarded: Observer<T> = {
      next: (value) => attempt(() => observer.next?.(value), onError),
      error: (cause: unknown) =>
        attempt(() => (observer.error ? observer.error(cause) : onError(cause)), onError),
      complete: () => attempt(() => observer.complete?.(), onError),
    };
    return super.subscribe(new ContainingSubscriber(guarded, onError));
  }
}

export const contained = <T>(source$: Observable<T>, onError: OnError): Observable<T> =>
  new ContainedObservable<T>(onError, (subscriber) => source$.subscribe(subscriber));
