import { Observable, of, Subscription, take, type MonoTypeOperatorFunction } from 'rxjs';
import { inCurrentAsyncContext } from '../async-context.js';
import { drainQueue } from '../drain-queue.js';

/** Gives one subscriber at a time its turn, in order. A turn lasts until it is unsubscribed. */
export function turns$(): Observable<void> {
  const waiting = new Set<() => void>();
  // A long queue of synchronous calls would overflow the stack if each started the next.
  const trampoline = drainQueue();
  let holder: (() => void) | undefined;
  const advance = (): void => {
    const [start] = waiting;
    if (holder || !start) return;
    holder = start;
    waiting.delete(start);
    start();
  };
  return new Observable((subscriber) => {
    const start = inCurrentAsyncContext(() => subscriber.next());
    waiting.add(start);
    subscriber.add(() => {
      waiting.delete(start);
      if (holder === start) holder = undefined;
      trampoline.enqueue(advance);
    });
    trampoline.enqueue(advance);
  });
}

/**
 * Subscribes to the source when `turn$` emits. The turn is given up once the source's teardown
 * has run, and `finished$` has emitted after that.
 */
export function inTurn<T>(
  turn$: Observable<unknown>,
  finished$: Observable<unknown> = of(undefined),
): MonoTypeOperatorFunction<T> {
  return (source$) =>
    new Observable((subscriber) => {
      const turn = new Subscription();
      let hasStarted = false;
      subscriber.add(() => {
        if (!hasStarted) turn.unsubscribe();
      });
      function start(): void {
        hasStarted = true;
        source$.subscribe(subscriber);
        subscriber.add(() => finished$.pipe(take(1)).subscribe(() => turn.unsubscribe()));
      }
      turn.add(
        turn$.subscribe({ next: start, error: (error: unknown) => subscriber.error(error) }),
      );
    });
}

/** An operator to share: the streams piped through it are subscribed one at a time, in order. */
export function takingTurns(): <T>(source$: Observable<T>) => Observable<T> {
  const turn$ = turns$();
  return (source$) => source$.pipe(inTurn(turn$));
}
