import { defer, filter, ignoreElements, merge, startWith, tap, type Observable } from 'rxjs';
import { fromGateway } from '../protocol/from-gateway.js';
import type { Limits } from '../protocol/limits.js';
import type { Hello } from '../protocol/methods.js';
import { ALL_CAPABILITIES, PROTOCOL_VERSION } from '../protocol/shapes.js';
import { createPeer, type Link, type Peer } from '../rpc/peer.js';
import { describeAction } from '../core/action.js';
import { internalsOf, type App, type AppInternals } from '../core/app.js';
import {
  handshake$,
  profileOf,
  toHostState,
  type CredentialStore,
  type HostState,
} from './handshake.js';
import { holdUntilWelcome } from './hold-until-welcome.js';
import type { Registry } from '../core/registry.js';
import { describeResource } from '../core/resource.js';
import type { Guard } from './result.js';
import { route$ } from './route.js';

export interface ServeOptions extends Pick<Guard, 'promiseError'> {
  readonly limits: Limits;
  readonly store?: CredentialStore;
}

export const helloOf = ({ info, actions, resources }: AppInternals): Hello => ({
  protocolVersion: PROTOCOL_VERSION,
  app: info,
  actions: [...actions.current.values()].map(describeAction),
  resources: [...resources.current.values()].map(describeResource),
  capabilities: ALL_CAPABILITIES,
});

/** Sends the list after each change from now on. A change that comes before the subscription is sent then. */
function announce$(
  app: AppInternals,
  list: 'actions' | 'resources',
  peer: Peer,
): Observable<never> {
  const { current, listing$ } = app[list] as Registry<unknown>;
  return listing$.pipe(
    filter((listing) => listing !== current),
    tap(() => peer.notify(`${list}/list_changed`, { [list]: helloOf(app)[list] } as never)),
    ignoreElements(),
  );
}

/** Runs the host's end of one connection. Emits its states, and completes when it closes. It never errors. */
export function serve$(
  publicApp: App,
  link: Link,
  { limits, store, promiseError }: ServeOptions,
): Observable<HostState> {
  const app = internalsOf(publicApp);
  return defer(() => {
    const peer = createPeer(link, fromGateway, limits, app.onError);
    const announcements$ = merge(
      announce$(app, 'actions', peer),
      announce$(app, 'resources', peer),
    );

    return holdUntilWelcome(
      peer,
      handshake$(peer, helloOf(app), store),
      (calls$, { agent, capabilities, claimCode }) => {
        const profile = profileOf(agent, capabilities);
        const connection = {
          ...profile,
          app,
          peer,
          origin: app.info.origin,
          onError: app.onError,
          promiseError,
        };
        return merge(
          announcements$,
          route$(calls$, connection).pipe(startWith(profile), toHostState(claimCode)),
        );
      },
    );
  });
}
