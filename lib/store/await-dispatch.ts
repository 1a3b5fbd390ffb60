import {
  defer,
  EMPTY,
  filter,
  map,
  merge,
  Observable,
  of,
  share,
  take,
  throwIfEmpty,
  type MonoTypeOperatorFunction,
} from 'rxjs';
import { ensure } from '../protocol/errors.js';
import { after } from '../util/deadline.js';
import { takingTurns } from '../util/taking-turns.js';
import { errorIn, replyTest, type Reply, type ReplyPattern } from './reply-patterns.js';

type IfGiven<A, Failure> = ReplyPattern<A> extends Failure ? never : Failure;

/** The options of `awaitDispatch()`. */
export interface AwaitDispatchOptions<A, Success, Failure> {
  /** An action creator, a `{ type }`, a predicate, or a list of those. */
  readonly success: Success;
  /** The same, for the actions that fail the call. */
  readonly failure?: Failure;
  /** Picks this dispatch's reply, as by a request id. Without it, dispatches take turns. */
  readonly match?: (reply: Reply<A, Success | IfGiven<A, Failure>>) => boolean;
  /** Default: the failure's `error`, `payload`, `message` or `reason`, or else its type. */
  readonly toError?: (failure: Reply<A, Failure>) => unknown;
  /** How long a cancelled dispatch keeps its turn, waiting for its reply. Default: 5,000. */
  readonly lateReplyMs?: number;
}

type Queue = ReturnType<typeof takingTurns>;

const queuesByStore = new WeakMap<object, Map<string | undefined, Queue>>();

/** Waits for a turn at each type. All wait in one order, so no two can wait for each other. */
function inTurn<T>(
  actions$: object,
  types: readonly (string | undefined)[],
): MonoTypeOperatorFunction<T> {
  const queues = queuesByStore.get(actions$) ?? new Map<string | undefined, Queue>();
  queuesByStore.set(actions$, queues);
  for (const type of types) if (!queues.has(type)) queues.set(type, takingTurns());
  return (source$) =>
    [...new Set(types)].sort().reduce((turn$, type) => queues.get(type)!(turn$), source$);
}

/**
 * Dispatches to an NgRx or Redux store, and gives the success action that follows. A failure
 * action becomes the error. It is cold: each subscription dispatches once.
 *
 * ```ts
 * handler: ({ text }) =>
 *   awaitDispatch(actions$, () => store.dispatch(save({ text })), {
 *     success: saved,
 *     failure: saveFailed,
 *   }),
 * ```
 */
export function awaitDispatch<
  A,
  const Success extends ReplyPattern<A>,
  const Failure extends ReplyPattern<A> = ReplyPattern<A>,
>(
  actions$: Observable<A>,
  dispatch: () => void,
  options: AwaitDispatchOptions<A, Success, Failure>,
): Observable<Reply<A, Success>> {
  const { match, toError = errorIn, lateReplyMs = 5000 } = options;
  const success = replyTest<A>('success', options.success);
  const failure = replyTest<A>('failure', options.failure ?? []);
  ensure(success.types.length > 0, 'awaitDispatch', 'success must not be an empty list');
  ensure(lateReplyMs >= 0, 'awaitDispatch', 'lateReplyMs must be a number, 0 or more');

  const isReply = (action: A): boolean =>
    (success.accepts(action) || failure.accepts(action)) &&
    (!match || match(action as Reply<A, Success>));
  const gaveUp$ = new Observable<void>((subscriber) => after(lateReplyMs, () => subscriber.next()));

  const reply$ = defer(() => {
    let dispatched = false;
    const dispatch$ = defer(() => {
      dispatched = true;
      dispatch();
      return EMPTY;
    });
    // Listens first, since an effect may reply at once. What a subject replays is no reply.
    const replies$ = actions$.pipe(
      filter((action) => dispatched && isReply(action)),
      throwIfEmpty(() => new Error("The store's actions ended before a reply came")),
    );
    const exchange$ = merge(replies$, dispatch$).pipe(take(1));
    if (match) return exchange$;
    return exchange$.pipe(
      inTurn(actions$, success.types),
      // Outlives a cancel, or the next in turn would take this reply for its own.
      share({
        resetOnRefCountZero: () => (dispatched ? gaveUp$ : of(null)),
        // A reset would make `share` forget that the reply came, and start that wait after all.
        resetOnComplete: false,
        resetOnError: false,
      }),
    );
  });

  return reply$.pipe(
    map((reply) => {
      if (failure.accepts(reply)) throw toError(reply as Reply<A, Failure>);
      return reply as Reply<A, Success>;
    }),
  );
}
