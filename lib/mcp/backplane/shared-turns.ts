import {
  defer,
  filter,
  ignoreElements,
  map,
  merge,
  Observable,
  of,
  repeat,
  skip,
  skipWhile,
  startWith,
  switchMap,
  take,
  takeUntil,
  takeWhile,
  tap,
} from 'rxjs';
import { cancel } from '../../core/call/call.js';
import type { OpenCall } from '../../core/call/open-call.js';
import { busyError, identityOf, replace, type SharedTurns } from '../../core/call/policies.js';
import { ErrorCode, TesseronError } from '../../protocol/errors.js';
import { deadline } from '../../util/operators/deadline.js';
import { divert } from '../../util/operators/divert.js';
import { OnceSubject } from '../../util/operators/once-subject.js';
import { sha256Of } from '../../util/sha256.js';
import type { SharedState } from './backplane.js';
import type { Replicas } from './replicas.js';

const RETRY_MS = 25;
/** How long a refused call waits to hear that the holder of the turn gives way to it. */
const GIVE_WAY_MS = 100;

/** What the calls that want one turn tell each other. `call` names the one that speaks or is spoken to. */
interface TurnNews {
  readonly kind: 'newer' | 'retry' | 'gaveWay';
  readonly call: string;
  readonly identity?: string;
}

const lostTurn = ({ report }: OpenCall): TesseronError =>
  new TesseronError(
    ErrorCode.Cancelled,
    `${report.actionName} was cancelled, because it lost its turn among the replicas`,
  );

/** Makes the concurrency policies hold across replicas. Each process has applied them already. */
export function sharedTurns(shared: SharedState, replicas: Replicas): SharedTurns {
  /** Says whether the call got the lease. */
  const lease$ = (key: string, call: OpenCall): Observable<boolean> =>
    shared.lease$(key).pipe(
      divert(
        (state): state is 'lost' => state === 'lost',
        () => cancel(call, 'cancelled', lostTurn(call)),
      ),
      map((state) => state === 'held'),
    );

  const awaitLease$ = (key: string, call: OpenCall): Observable<unknown> =>
    lease$(key, call).pipe(takeWhile(Boolean), repeat({ delay: RETRY_MS }));

  /**
   * A waiting call first takes a second lease, the door. So a replica with a long queue cannot take
   * every turn.
   */
  const concat$ = (key: string, call: OpenCall): Observable<unknown> =>
    new Observable((subscriber) => {
      const hasTurn$ = new OnceSubject<void>();
      const door$ = awaitLease$(`${key} door`, call).pipe(takeUntil(hasTurn$));
      return door$
        .pipe(
          switchMap(() => awaitLease$(key, call)),
          tap(() => hasTurn$.next()),
        )
        .subscribe(subscriber);
    });

  /** All replicas hear the calls in one order, so exactly one of them is the newest. */
  function switch$(key: string, call: OpenCall): Observable<unknown> {
    const own = call.report.invocationId + replicas.id;
    const replaced$ = replicas.heard$<TurnNews>(key).pipe(
      skipWhile((news) => news.call !== own),
      skip(1),
      tap(() => replace(call)),
      ignoreElements(),
    );
    return merge(replaced$, replicas.announce$(key, { kind: 'newer', call: own }));
  }

  function exhaust$(key: string, call: OpenCall): Observable<unknown> {
    const own = call.report.invocationId + replicas.id;
    const identity = sha256Of(identityOf(call));
    const news$ = replicas.heard$<TurnNews>(key);
    const givingWay$ = news$.pipe(
      filter(
        (news) =>
          news.kind === 'retry' && news.identity === identity && call.caller.isAway === true,
      ),
      tap((retry) => {
        replicas.announce(key, { kind: 'gaveWay', call: retry.call });
        replace(call);
      }),
      ignoreElements(),
    );
    const takingOver$ = merge(
      news$.pipe(filter((news) => news.kind === 'gaveWay' && news.call === own)),
      defer(() => replicas.announce$(key, { kind: 'retry', call: own, identity })).pipe(
        ignoreElements(),
      ),
    ).pipe(
      take(1),
      deadline(GIVE_WAY_MS, () => busyError(call)),
      switchMap(() => awaitLease$(key, call)),
    );
    return lease$(key, call).pipe(
      switchMap((isHeld) => (isHeld ? of(true) : takingOver$)),
      switchMap(() => givingWay$.pipe(startWith(true))),
    );
  }

  return ({ key, policy, call }) => {
    // A concurrency key is the app's text, of any length.
    const name = `turn:${sha256Of(key)}`;
    if (policy === 'switch') return switch$(name, call);
    return policy === 'exhaust' ? exhaust$(name, call) : concat$(name, call);
  };
}
