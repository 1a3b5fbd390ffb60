import { defer, finalize, identity, NEVER, type MonoTypeOperatorFunction } from 'rxjs';
import { ErrorCode, TesseronError } from '../protocol/errors.js';
import { takingTurns } from '../rpc/taking-turns.js';
import type { Invocation } from './invocation.js';

/** What a call does when its action is already running, after the RxJS operator of the same name. */
export type Concurrency = 'merge' | 'concat' | 'switch' | 'exhaust';

/** Holds the calls of one action to its concurrency policy. `concatMap` and its kin cannot answer or withdraw a waiting call. */
export class Lane {
  readonly #arrivals = takingTurns();
  readonly #turns = takingTurns();
  #running?: Invocation;

  constructor(private readonly policy: Concurrency) {}

  /** Keeps a slow validation from letting a later call overtake an earlier one. */
  inArrivalOrder<T>(): MonoTypeOperatorFunction<T> {
    return this.policy === 'merge' ? identity : this.#arrivals;
  }

  admit<T>(invocation: Invocation): MonoTypeOperatorFunction<T> {
    if (this.policy === 'merge') return identity;
    if (this.policy === 'concat') return (call$) => this.#turns(defer(() => (invocation.isOverdue ? NEVER : call$)));
    return (call$) =>
      defer(() => {
        if (this.#running && this.policy === 'exhaust') {
          throw new TesseronError(ErrorCode.HandlerError, `${invocation.actionName} is busy with an earlier call`);
        }
        this.#running?.settle('cancelled', new TesseronError(ErrorCode.Cancelled, 'Replaced by a newer call'));
        this.#running = invocation;
        return call$.pipe(
          finalize(() => {
            if (this.#running === invocation) this.#running = undefined;
          }),
        );
      });
  }
}
