import { isDeepStrictEqual } from 'node:util';
import {
  catchError,
  distinctUntilChanged,
  filter,
  finalize,
  ignoreElements,
  map,
  merge,
  scan,
  skip,
  startWith,
  takeUntil,
  tap,
  type BehaviorSubject,
  type Observable,
} from 'rxjs';
import type { HostCall } from '../agent/remote-call.js';
import { afterClaim, handshake$, toHostState, type HostState } from '../host/handshake.js';
import type { AgentProfile } from '../protocol/shapes.js';
import { holdUntilWelcome } from '../host/hold-until-welcome.js';
import { unfitAnswer } from '../protocol/form-rules.js';
import { fromGateway } from '../protocol/from-gateway.js';
import type { Hello } from '../protocol/methods.js';
import { acceptCalls } from '../rpc/accept-calls.js';
import { UnreadableAnswer } from '../rpc/classify.js';
import type { Peer } from '../rpc/peer.js';
import { Forwarder } from './forwarder.js';

export interface RelayedTab {
  /** The page's connection, or undefined while it is away. */
  readonly page$: BehaviorSubject<Peer | undefined>;
  /** What the page offers now. */
  readonly hello$: BehaviorSubject<Hello>;
  readonly fromPage$: Observable<[page: Peer, call: HostCall]>;
  claim(profile: AgentProfile): void;
}

/** Stands in for a page towards one gateway: says hello for it, and carries frames both ways. */
export function relay$(gateway: Peer, tab: RelayedTab): Observable<HostState> {
  const hello = tab.hello$.value;
  const changesOf = (list: 'actions' | 'resources'): Observable<unknown[]> =>
    tab.hello$.pipe(
      startWith(hello),
      map((offers) => offers[list]),
      distinctUntilChanged<unknown[]>(isDeepStrictEqual),
      skip(1),
    );

  function toGateway([page, { id, method, params }]: [Peer, HostCall]): void {
    if (id === undefined) return gateway.notify(method, params);
    const answer$ = gateway.request$(method, params).pipe(
      catchError((error: unknown) => {
        throw error instanceof UnreadableAnswer && method === 'elicitation/request'
          ? unfitAnswer(error.message)
          : error;
      }),
      takeUntil(page.transportClosed$),
    );
    page.answer(id, answer$);
  }

  return holdUntilWelcome(
    gateway,
    handshake$(gateway, hello),
    (calls$, { agent, capabilities }) => {
      const forwarder = new Forwarder(gateway, tab);
      const fromPage$ = merge(
        tab.fromPage$.pipe(tap(toGateway)),
        changesOf('actions').pipe(
          tap((actions) => gateway.notify('actions/list_changed', { actions })),
        ),
        changesOf('resources').pipe(
          tap((resources) => gateway.notify('resources/list_changed', { resources })),
        ),
      );
      const welcomed: AgentProfile = { agent, capabilities };
      const states$ = calls$.pipe(
        acceptCalls(gateway, fromGateway),
        filter((call) => {
          if (call.method !== 'tesseron/claimed') forwarder.forward(call);
          return call.method === 'tesseron/claimed';
        }),
        scan((profile, { params }) => afterClaim(profile, params), welcomed),
        // The page hears of the welcome too, since a gateway may invoke before it sends the claim.
        startWith(welcomed),
        tap((profile) => tab.claim(profile)),
        toHostState(),
        finalize(() => forwarder.unsubscribe()),
      );
      return merge(fromPage$.pipe(ignoreElements()), states$);
    },
  );
}
