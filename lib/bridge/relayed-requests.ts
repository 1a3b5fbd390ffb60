import {
  catchError,
  finalize,
  identity,
  ignoreElements,
  map,
  merge,
  mergeMap,
  of,
  share,
  take,
  takeUntil,
  tap,
  throwIfEmpty,
  type Observable,
  type OperatorFunction,
} from 'rxjs';
import { alreadyRunning, cancelledByAgent, toTesseronError } from '../protocol/errors.js';
import { errorFrame, resultFrame, type Frame } from '../protocol/frames.js';
import { overLimit } from '../protocol/limits.js';
import { demultiplex } from '../rpc/demultiplex.js';
import type { CallOf } from '../tesseron/accept-calls.js';
import type { Params } from '../tesseron/methods.js';
import type { Peer } from '../tesseron/peer.js';
import { awaitPage$ } from './await-page.js';
import type { Page, PageListener } from './page.js';
import type { RelayedTab } from './relayed-tab.js';

export type RelayedCall = CallOf<'actions/invoke' | 'actions/cancel' | 'resources/read'>;
type Request = Exclude<RelayedCall, { method: 'actions/cancel' }>;

/**
 * From a gateway's invokes, cancels and reads to their answers, by way of a page that may be
 * reloading. Invokes and cancels are demultiplexed by invocation id.
 */
export function relayRequests(
  gateway: Peer,
  tab: RelayedTab,
  toGateway: PageListener,
): OperatorFunction<RelayedCall, Frame> {
  const { limits } = gateway;
  /** The page that runs each invocation, oldest first. */
  const running = new Map<string, Page>();

  function invoke$(
    params: Params<'actions/invoke'>,
    cancel$: Observable<unknown>,
  ): Observable<unknown> {
    const { invocationId } = params;
    const runOn$ = (page: Page): Observable<unknown> => {
      running.set(invocationId, page);
      const cancelled$ = cancel$.pipe(
        tap(() => page.peer.notify('actions/cancel', { invocationId })),
        ignoreElements(),
      );
      return merge(cancelled$, page.invoke$(params, toGateway)).pipe(
        take(1),
        finalize(() => running.delete(invocationId)),
      );
    };
    const page$ = awaitPage$(tab.servingPage$).pipe(
      takeUntil(cancel$),
      throwIfEmpty(cancelledByAgent),
    );
    return page$.pipe(mergeMap(runOn$));
  }

  function answer$(request: Request, later$: Observable<RelayedCall>): Observable<Frame> {
    const count = (change: number): void =>
      tab.openRequests$.next(tab.openRequests$.value + change);
    const result$ =
      request.method === 'actions/invoke'
        ? invoke$(request.params, later$.pipe(share()))
        : awaitPage$(tab.servingPage$).pipe(
            mergeMap(({ peer }) => peer.request$('resources/read', request.params)),
          );
    return result$.pipe(
      map((result) => resultFrame(request.id, result)),
      catchError((error: unknown) => of(errorFrame(request.id, toTesseronError(error)))),
      tap({ subscribe: () => count(+1), finalize: () => count(-1) }),
    );
  }

  // A page that only stood in stays connected, and would work on for nobody. The newest goes
  // first, or ending each call would give the next its turn.
  gateway.transportClosed$.subscribe(() => {
    for (const [invocationId, page] of [...running].reverse())
      if (page !== tab.page$.value) page.peer.notify('actions/cancel', { invocationId });
  });

  return demultiplex({
    keyOf: (call: RelayedCall) =>
      call.method === 'resources/read' ? call : call.params.invocationId,
    opens: (call): call is Request => call.method !== 'actions/cancel',
    limit: limits.invocations,
    refusal: ({ id, method, params }, reason) =>
      errorFrame(
        id,
        method === 'actions/invoke' && reason === 'taken'
          ? alreadyRunning(params.invocationId)
          : overLimit(limits, 'invocations'),
      ),
    open: answer$,
    project: identity,
  });
}
