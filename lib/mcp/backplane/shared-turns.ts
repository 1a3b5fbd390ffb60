import {
  concat,
  EMPTY,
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
  takeUntil,
  takeWhile,
  tap,
} from 'rxjs';
import { cancel } from '../../core/call/call.js';
import type { OpenCall } from '../../core/call/open-call.js';
import { busyError, identityOf, replace, type SharedTurns } from '../../core/call/policies.js';
import { ErrorCode, TesseronError } from '../../protocol/errors.js';
import { divert } from '../../util/operators/divert.js';
import { OnceSubject } from '../../util/operators/once-subject.js';
import { sha256Of } from '../../util/sha256.js';
import type { SharedState } from './backplane.js';
import { Records } from './records.js';
import type { Replicas } from './replicas.js';

const RETRY_MS = 25;
/** How long a call waits for the holder of the turn to refuse it or give way. */
const REPLY_MS = 100;
/** How long it is known which task is the newest under a key. */
const NEWEST_KEPT_MS = 7 * 86_400_000;

/** What the calls that want one turn tell each other. `call` names the one that speaks or is spoken to. */
interface TurnNews {
  readonly kind: 'newer' | 'retry' | 'gaveWay' | 'busy';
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
  const newestTasks = new Records<{ taskId: string }>(shared, 'newest');

  /** Says whether the call got the lease. */
  const lease$ = (key: string, call: OpenCall): Observable<boolean> =>
    shared.lease$(key).pipe(
      divert(
        (state): state is 'lost' => state === 'lost',
        () => {
          call.task?.handOver?.();
          cancel(call, 'cancelled', lostTurn(call));
        },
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
    const taskId = call.task?.id;
    const noted$ = taskId
      ? newestTasks.set$(newestTasks.keyOf('', key), { taskId }, NEWEST_KEPT_MS)
      : EMPTY;
    const announced$ = replicas.announce$(key, { kind: 'newer', call: own });
    return merge(replaced$, concat(noted$.pipe(ignoreElements()), announced$));
  }

  /** A task that starts again replaces nothing, and gives way to any task that came meanwhile. */
  const switchAgain$ = (key: string, call: OpenCall): Observable<unknown> =>
    merge(
      replicas.heard$(key).pipe(map(() => false)),
      newestTasks
        .get$(newestTasks.keyOf('', key))
        .pipe(map((newest) => !newest || newest.taskId === call.task?.id)),
    ).pipe(
      tap((isNewest) => isNewest || replace(call)),
      filter(Boolean),
    );

  function exhaust$(key: string, call: OpenCall): Observable<unknown> {
    const own = call.report.invocationId + replicas.id;
    const identity = sha256Of(identityOf(call));
    const replying$ = replicas.heard$<TurnNews>(key).pipe(
      filter((news) => news.kind === 'retry' && news.call !== own),
      tap((retry) => {
        const givesWay = retry.identity === identity && call.caller.isAway === true;
        replicas.announce(key, { kind: givesWay ? 'gaveWay' : 'busy', call: retry.call });
        if (givesWay) replace(call);
      }),
      ignoreElements(),
    );
    const isReply = (news: TurnNews): boolean => news.call === own && news.kind !== 'retry';
    const secondTry$ = replicas
      .firstReply$<TurnNews>(key, { kind: 'retry', call: own, identity }, isReply, REPLY_MS)
      .pipe(
        switchMap((reply) => {
          // A holder that says nothing may have ended, with the release of its lease still under way.
          if (!reply) return lease$(key, call);
          return reply.kind === 'gaveWay' ? awaitLease$(key, call) : of(false);
        }),
      );
    return lease$(key, call).pipe(
      switchMap((isHeld) => (isHeld ? of(true) : secondTry$)),
      switchMap((isHeld) => {
        if (!isHeld) throw busyError(call);
        return replying$.pipe(startWith(true));
      }),
    );
  }

  return ({ key, policy, call }) => {
    // A concurrency key is the app's text, of any length.
    const name = `turn:${sha256Of(key)}`;
    if (policy === 'switch') return (call.task?.isRestart ? switchAgain$ : switch$)(name, call);
    return policy === 'exhaust' ? exhaust$(name, call) : concat$(name, call);
  };
}
