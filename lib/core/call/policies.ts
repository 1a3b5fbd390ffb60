import { defer, finalize, NEVER, type Observable } from 'rxjs';
import { ErrorCode, handlerError, TesseronError } from '../../protocol/errors.js';
import { takingTurns } from '../../util/taking-turns.js';
import { cancel } from './call.js';
import { isOpen, type OpenCall } from './open-call.js';

/** What a call does when its action is already running, after the RxJS operator of that name. */
export type Concurrency = 'merge' | 'concat' | 'switch' | 'exhaust';

interface Queue {
  readonly calls: Set<OpenCall>;
  readonly inTurn: ReturnType<typeof takingTurns>;
}

/**
 * Holds one app's calls to their concurrency policies, by the action's name. `concatMap` and its
 * kin cannot answer a call that they drop, or withdraw one that waits.
 */
export class Policies {
  readonly #queues = new Map<string, Queue>();

  /** Keeps a slow validation from letting a caller's later call overtake an earlier one. */
  inArrivalOrder$<T>(call: OpenCall, validation$: Observable<T>): Observable<T> {
    return this.#enqueue$(call, ['validation', call.settings.principal?.id], validation$);
  }

  admit$<T>(
    call: OpenCall,
    policy: Concurrency,
    key: unknown,
    work$: Observable<T>,
  ): Observable<T> {
    // `concat` and `exhaust` guard what users share. Nobody may cancel another's call.
    const owner = policy === 'switch' ? call.settings.principal?.id : undefined;
    // A call whose turn comes just as its deadline passes never starts.
    const turn$ = defer(() => (call.report.elapsedMs < call.timeoutMs ? work$ : NEVER));
    return this.#enqueue$(call, ['work', owner, String(key)], turn$, (earlier) => {
      if (policy === 'exhaust' && [...earlier].some(isOpen))
        throw handlerError(`${call.report.actionName} is busy with an earlier call`);
      if (policy !== 'switch') return;
      const replaced = new TesseronError(ErrorCode.Cancelled, 'Replaced by a newer call');
      for (const other of [...earlier].reverse()) cancel(other, 'cancelled', replaced);
    });
  }

  #enqueue$<T>(
    call: OpenCall,
    sharedBy: unknown[],
    source$: Observable<T>,
    onArrival?: (earlier: ReadonlySet<OpenCall>) => void,
  ): Observable<T> {
    const key = JSON.stringify([call.report.actionName, ...sharedBy]);
    return defer(() => {
      onArrival?.(this.#queues.get(key)?.calls ?? new Set());
      const queue = this.#queues.get(key) ?? { calls: new Set(), inTurn: takingTurns() };
      this.#queues.set(key, queue);
      queue.calls.add(call);
      return source$.pipe(
        queue.inTurn,
        finalize(() => {
          queue.calls.delete(call);
          if (queue.calls.size === 0 && this.#queues.get(key) === queue) this.#queues.delete(key);
        }),
      );
    });
  }
}
