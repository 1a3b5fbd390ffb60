import { Observable, type MonoTypeOperatorFunction } from 'rxjs';

/**
 * Ties work that has to wait to the `AsyncLocalStorage` stores of whoever queued it. Otherwise it
 * would run in those of whoever made room for it. A bundler sees no import here.
 */
export function inCurrentAsyncContext<Args extends unknown[]>(
  task: (...args: Args) => void,
): (...args: Args) => void {
  const hooks = globalThis.process?.getBuiltinModule?.('node:async_hooks');
  if (!hooks) return task;
  const context = new hooks.AsyncResource('tesseron-rx');
  return (...args) => context.runInAsyncScope(task, undefined, ...args);
}

/** Delivers each value in the stores of the subscriber, and not in those of whoever emitted it. */
export function inSubscribersAsyncContext<T>(): MonoTypeOperatorFunction<T> {
  return (source$) =>
    new Observable((subscriber) =>
      source$.subscribe({
        next: inCurrentAsyncContext((value: T) => subscriber.next(value)),
        error: (error: unknown) => subscriber.error(error),
        complete: () => subscriber.complete(),
      }),
    );
}
