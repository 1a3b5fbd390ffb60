import { filter, map, merge, Subject, type Observable } from 'rxjs';
import type { GatewayLink } from '../node/host/binding.js';
import { hostEndpoint$ } from '../node/host/host-endpoint.js';
import type { OnError } from '../protocol/errors.js';
import type { Limits } from '../protocol/limits.js';
import type { AgentProfile } from '../protocol/shapes.js';
import { fromGateway } from '../tesseron/from-gateway.js';
import { createPeer } from '../tesseron/peer.js';
import { relay$ } from './relay.js';
import type { RelayedTab } from './relayed-tab.js';

export interface EndpointSettings {
  readonly manifestDir: string | false | undefined;
  readonly limits: Limits;
  readonly onError: OnError;
}

export interface TabClaim {
  readonly profile: AgentProfile;
  /** A gateway that gives no id of its own is known by its agent's. */
  readonly gatewayId: string;
  /** Higher for a later bind. */
  readonly rank: number;
  readonly claimCode?: undefined;
}

/** Whether a tab awaits an agent, or has one. */
export type TabPairing = TabClaim | { readonly claimCode: string };

let binds = 0;

/** To a gateway, a tab is a host like any other, with an endpoint and a manifest of its own. */
export function tabEndpoint$(
  tab: RelayedTab,
  { manifestDir, limits, onError }: EndpointSettings,
): Observable<TabPairing> {
  const claims$ = new Subject<TabClaim>();
  const serve$ = (link: GatewayLink): ReturnType<typeof relay$> => {
    const rank = ++binds;
    return relay$(createPeer(link, fromGateway, limits, onError), tab, (profile) =>
      claims$.next({ profile, rank, gatewayId: link.gatewayId ?? profile.agent.id }),
    );
  };
  const { app } = tab.hello$.value;
  const codes$ = hostEndpoint$({ app, limits, onError, serve$ }, { manifestDir }).pipe(
    filter((state) => state.status === 'unclaimed'),
    map(({ claimCode }) => ({ claimCode })),
  );
  return merge(claims$, codes$);
}
