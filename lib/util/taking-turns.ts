import { Observable } from 'rxjs';
import { inCurrentAsyncContext } from './async-context.js';
import { drainQueue } from './drain-queue.js';

/** An operator to share: the streams piped through it are subscribed one at a time, in order. */
export function takingTurns(): <T>(source$: Observable<T>) => Observable<T> {
  const waiting = new Set<() => void>();
  // A long queue of synchronous calls would overflow the stack if each started the next.
  const trampoline = drainQueue();
  let isTaken = false;
  const advance = (): void => {
    const [start] = waiting;
    if (isTaken || !start) return;
    isTaken = true;
    waiting.delete(start);
    start();
  };
  const passTurn = (): void => {
    isTaken = false;
    trampoline.enqueue(advance);
  };
  return (source$) =>
    new Observable((subscriber) => {
      const start = inCurrentAsyncContext(() => {
        source$.subscribe(subscriber);
        // Added last, so that the source's teardown has run before the next stream starts.
        subscriber.add(passTurn);
      });
      waiting.add(start);
      subscriber.add(() => waiting.delete(start));
      trampoline.enqueue(advance);
    });
}
