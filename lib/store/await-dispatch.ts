import {
  asapScheduler,
  defer,
  endWith,
  filter,
  first,
  identity,
  ignoreElements,
  map,
  Observable,
  observeOn,
  of,
  race,
  switchMap,
  take,
  takeUntil,
  throwIfEmpty,
  timer,
  type MonoTypeOperatorFunction,
} from 'rxjs';
import { ensure, handlerError } from '../protocol/errors.js';
import { isRecord } from '../protocol/json-values.js';
import { now } from '../util/clock.js';
import { memoize } from '../util/memoize.js';
import { deadline } from '../util/operators/deadline.js';
import { inTurn, turns$ } from '../util/operators/taking-turns.js';
import { errorIn, replyTest, type Reply, type ReplyPattern } from './reply-patterns.js';
import { UnansweredRequests, type Replies, type StoreRequest } from './unanswered-requests.js';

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
  /** How long to wait for the reply to an earlier request, the user's or a cancelled call's. Default: 5,000. */
  readonly lateReplyMs?: number;
}

const requestsOf = memoize((actions$: Observable<unknown>) => new UnansweredRequests(actions$));

const turnsOf = memoize<object, Map<string | undefined, Observable<void>>>(() => new Map());

/** Waits for a turn at each type. All wait in one order, so no two can wait for each other. */
function inTurnAt<T>(actions$: object, { types }: Replies): MonoTypeOperatorFunction<T> {
  const turns = turnsOf(actions$);
  for (const type of types) if (!turns.has(type)) turns.set(type, turns$());
  return (source$) =>
    [...new Set(types)]
      .sort()
      .reduce((turn$, type) => turn$.pipe(inTurn(turns.get(type)!)), source$);
}

const cannotTell = (why: string): Error =>
  handlerError(
    `awaitDispatch cannot tell which reply is this call's: ${why}. ` +
      'Put an id in the actions, and give awaitDispatch a match.',
  );

const DEEPEST_FIELD = 4;

/** The texts and numbers in an action, by the name of their field. */
function fieldsIn(value: unknown, name = '', depth = 0): [name: string, text: string][] {
  if (typeof value === 'string' || typeof value === 'number')
    return name === 'type' && depth === 1 ? [] : [[name, String(value).trim().toLowerCase()]];
  if (!isRecord(value) || depth === DEEPEST_FIELD) return [];
  return Object.entries(value).flatMap(([key, part]) => fieldsIn(part, key, depth + 1));
}

/** As a todo with another `text` than the one that was to be added does. */
function contradicts(reply: unknown, request: unknown): boolean {
  const replied = fieldsIn(reply);
  return fieldsIn(request).some(([name, text]) => {
    const namesakes = replied.filter(([other]) => other === name);
    return namesakes.length > 0 && namesakes.every(([, other]) => other !== text);
  });
}

/** As a reply that repeats the request's id or text does. */
function echoes(reply: unknown, request: unknown): boolean {
  const replied = fieldsIn(reply).map(([, text]) => text);
  return fieldsIn(request).some(([, text]) => replied.includes(text));
}

/** Dispatches once no other request awaits such a reply, and gives the reply if it is beyond doubt. */
function soleReply$(
  actions$: Observable<unknown>,
  dispatch: () => void,
  replies: Replies,
  lateReplyMs: number,
): Observable<unknown> {
  const store = requestsOf(actions$);
  const clear$ = defer(() =>
    store.awaits(replies)
      ? store.replied$.pipe(
          afterTheEffect(),
          first(() => !store.awaits(replies)),
          deadline(lateReplyMs, () =>
            cannotTell('an earlier request has had no reply yet, so nothing was dispatched'),
          ),
        )
      : of(undefined),
  );
  const inDoubt = (): never => {
    throw cannotTell("another request was open, and this call's may still succeed");
  };
  const exchange$ = new Observable((subscriber) => {
    const request: StoreRequest = { replies, at: now() };
    let isDispatched = false;

    function ifBeyondDoubt$(reply: unknown): Observable<unknown> {
      // A request that was made before the store was first watched may still get its reply.
      const unknownForMs = isDispatched && request.action ? lateReplyMs - store.watchedMs : 0;
      if (request.isInDoubt || (unknownForMs > 0 && contradicts(reply, request.action))) inDoubt();
      if (unknownForMs <= 0 || echoes(reply, request.action)) return of(reply);
      const secondReply$ = store.unclaimed$.pipe(filter(replies.accepts), map(inDoubt));
      return race(secondReply$, timer(unknownForMs).pipe(map(() => reply)));
    }

    store.replied$
      .pipe(
        first(({ requests }) => requests.includes(request)),
        switchMap(({ reply }) => ifBeyondDoubt$(reply)),
      )
      .subscribe(subscriber);
    store.make(request, dispatch);
    isDispatched = true;
  });
  return clear$.pipe(switchMap(() => exchange$));
}

/** It listens first, since an effect may reply at once. What a subject replays is no reply. */
const matchingReply$ = <A>(
  actions$: Observable<A>,
  dispatch: () => void,
  isOwn: (action: A) => boolean,
): Observable<A> =>
  new Observable((subscriber) => {
    let isDispatched = false;
    const own$ = actions$.pipe(filter((action) => isDispatched && isOwn(action)));
    subscriber.add(own$.subscribe(subscriber));
    isDispatched = true;
    dispatch();
  });

/** An `exhaustMap` effect drops a request that is made while it is still emitting its reply. */
const afterTheEffect = <T>(): MonoTypeOperatorFunction<T> => observeOn(asapScheduler);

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

  const replies: Replies = {
    types: success.types,
    accepts: (action) => success.accepts(action as A) || failure.accepts(action as A),
  };
  const own$ = match
    ? matchingReply$(
        actions$,
        dispatch,
        (action) => replies.accepts(action) && match(action as Reply<A, Success>),
      )
    : (soleReply$(actions$, dispatch, replies, lateReplyMs) as Observable<A>);
  const reply$ = own$.pipe(
    take(1),
    takeUntil(actions$.pipe(ignoreElements(), endWith(undefined))),
    throwIfEmpty(() => new Error("The store's actions ended before a reply came")),
  );
  return reply$.pipe(
    afterTheEffect(),
    match ? identity : inTurnAt(actions$, replies),
    map((reply) => {
      if (failure.accepts(reply)) throw toError(reply as Reply<A, Failure>);
      return reply as Reply<A, Success>;
    }),
  );
}
