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
  Subject,
  takeUntil,
  tap,
  type Observable,
} from 'rxjs';
import { UnreadableAnswer } from '../protocol/errors.js';
import { unfitAnswer } from '../protocol/form-rules.js';
import type { AgentProfile } from '../protocol/shapes.js';
import { acceptCalls, type CallOf } from '../tesseron/accept-calls.js';
import { fromGateway } from '../tesseron/from-gateway.js';
import { afterClaim, handshake$, toHostState, type HostState } from '../tesseron/host/handshake.js';
import { holdUntilWelcome } from '../tesseron/host/hold-until-welcome.js';
import type { GatewayMethod, Hello } from '../tesseron/methods.js';
import type { Peer } from '../tesseron/peer.js';
import type { Page, PageCall } from './page.js';
import { relayRequests, type RelayedCall } from './relayed-requests.js';
import type { RelayedTab } from './relayed-tab.js';
import { RelayedWatches } from './relayed-watches.js';

function announcements$(gateway: Peer, tab: RelayedTab, hello: Hello): Observable<unknown> {
  const changesOf = (list: 'actions' | 'resources'): Observable<unknown> =>
    tab.hello$.pipe(
      startWith(hello),
      map((offers) => offers[list]),
      distinctUntilChanged<unknown[]>(isDeepStrictEqual),
      skip(1),
      tap((entries) => gateway.notify(`${list}/list_changed`, { [list]: entries } as never)),
    );
  return merge(changesOf('actions'), changesOf('resources'));
}

function passOn(gateway: Peer, { peer }: Page, { id, method, params }: PageCall): void {
  if (id === undefined) return gateway.notify(method, params);
  const answer$ = gateway.request$(method, params).pipe(
    catchError((error: unknown) => {
      throw error instanceof UnreadableAnswer && method === 'elicitation/request'
        ? unfitAnswer(error.message)
        : error;
    }),
    takeUntil(peer.transportClosed$),
  );
  peer.answer(id, answer$);
}

/**
 * Presents a tab to one gateway as a host. It says hello for the tab's page, and carries frames
 * both ways.
 */
export function relay$(
  gateway: Peer,
  tab: RelayedTab,
  onClaim: (profile: AgentProfile) => void,
): Observable<HostState> {
  const hello = tab.hello$.value;
  const toGateway = (page: Page, call: PageCall): void => passOn(gateway, page, call);

  return holdUntilWelcome(gateway, handshake$(gateway, hello), (calls$, welcome) => {
    const requests$ = new Subject<RelayedCall>();
    const answers$ = requests$.pipe(relayRequests(gateway, tab, toGateway), tap(gateway.deliver));
    const watches = new RelayedWatches(gateway, tab);
    const forward = (call: CallOf<GatewayMethod>): void => {
      if (call.method === 'resources/subscribe') watches.start(call);
      else if (call.method === 'resources/unsubscribe') watches.stop(call);
      else if (call.method !== 'tesseron/claimed') requests$.next(call);
    };
    const fromPage$ = merge(
      answers$,
      tab.strayCalls$.pipe(tap(([page, call]) => toGateway(page, call))),
      announcements$(gateway, tab, hello),
    );
    const welcomed: AgentProfile = { agent: welcome.agent, capabilities: welcome.capabilities };
    const states$ = calls$.pipe(
      acceptCalls(gateway, fromGateway),
      tap(forward),
      filter((call) => call.method === 'tesseron/claimed'),
      scan((profile, { params }) => afterClaim(profile, params), welcomed),
      // The page hears of the welcome too, since a gateway may invoke before it sends the claim.
      startWith(welcomed),
      tap(onClaim),
      toHostState(),
      finalize(() => watches.unsubscribe()),
    );
    return merge(fromPage$.pipe(ignoreElements()), states$);
  });
}
