import { Observable } from 'rxjs';
import { inCurrentAsyncContext } from './async-context.js';
import { drainQueue } from './drain-queue.js';

/** An operator to share: the streams piped through it are subscribed one at a time, in order. */
export function takingTurns(): <T>(source$: Observable<T>) => Observable<T> {
  const waiting = new Set<() => void>();
  // A long queue of synchronous calls would overflow the stack if each started the next.
  const trampoline = drainQueue();
  let current: (() => void) | undefined;
  const advance = (): void => {
    if (current) return;
    [current] = waiting;
    current?.();
  };
  return (source$) =>
    new Observable((subscriber) => {
      const start = inCurrentAsyncContext(() => source$.subscribe(subscriber));
      waiting.add(start);
      trampoline.enqueue(advance);
      return () => {
        waiting.delete(start);
        if (current !== start) return;
        current = undefined;
        trampoline.enqueue(advance);
      };
    });
}
