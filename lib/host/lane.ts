import { defer, finalize, identity, NEVER, type Observable } from 'rxjs';
import { ErrorCode, TesseronError } from '../protocol/errors.js';
import { takingTurns } from '../util/taking-turns.js';
import type { Invocation } from './invocation.js';

/** What a call does when its action is already running, after the RxJS operator of the same name. */
export type Concurrency = 'merge' | 'concat' | 'switch' | 'exhaust';

/** Holds the calls of one action to its concurrency policy. `concatMap` and its kin cannot answer or withdraw a waiting call. */
export interface Lane {
  /** Keeps a slow validation from letting a later call overtake an earlier one. */
  readonly inOrder: <T>(validation$: Observable<T>) => Observable<T>;
  readonly admit: <T>(call$: Observable<T>, invocation: Invocation) => Observable<T>;
}

export function createLane(policy: Concurrency): Lane {
  if (policy === 'merge') return { inOrder: identity, admit: identity };
  const inTurn = takingTurns();
  let running: Invocation | undefined;

  const queue: Lane['admit'] = (call$, invocation) =>
    inTurn(defer(() => (invocation.isOverdue ? NEVER : call$)));
  const contend: Lane['admit'] = (call$, invocation) =>
    defer(() => {
      if (running && policy === 'exhaust') {
        throw new TesseronError(
          ErrorCode.HandlerError,
          `${invocation.action.name} is busy with an earlier call`,
        );
      }
      running?.settle(
        'cancelled',
        new TesseronError(ErrorCode.Cancelled, 'Replaced by a newer call'),
      );
      running = invocation;
      return call$.pipe(
        finalize(() => {
          if (running === invocation) running = undefined;
        }),
      );
    });

  return { inOrder: takingTurns(), admit: policy === 'concat' ? queue : contend };
}
