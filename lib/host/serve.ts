import { defer, ignoreElements, map, merge, skipWhile, startWith, tap, type Observable } from 'rxjs';
import type { Limits } from '../protocol/limits.js';
import type { Hello } from '../protocol/methods.js';
import { ALL_CAPABILITIES, PROTOCOL_VERSION } from '../protocol/shapes.js';
import { Peer, type Link } from '../rpc/peer.js';
import { describeAction } from './action.js';
import { internalsOf, type App, type AppInternals } from './app.js';
import type { Connection } from './connection.js';
import { handshake$, standingOf, toHostState, type CredentialStore, type HostState } from './handshake.js';
import { holdUntilWelcome } from './hold-until-welcome.js';
import type { Registry } from './registry.js';
import { describeResource } from './resource.js';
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

/** The list after each change from now on. A change that comes before the subscription is emitted then. */
function changesOf<T extends { name: string }>(
  registry: Registry<T>,
  describe: (item: T) => object,
): Observable<object[]> {
  const known = registry.current;
  return registry.listing$.pipe(
    skipWhile((listing) => listing === known),
    map((listing) => [...listing.values()].map(describe)),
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
    const peer = new Peer(link, limits, app.onError);
    const announcements$ = merge(
      changesOf(app.actions, describeAction).pipe(tap((actions) => peer.notify('actions/list_changed', { actions }))),
      changesOf(app.resources, describeResource).pipe(
        tap((resources) => peer.notify('resources/list_changed', { resources })),
      ),
    ).pipe(ignoreElements());

    return holdUntilWelcome(
      peer,
      handshake$(peer, helloOf(app), store),
      (calls$, { agent, capabilities, claimCode }) => {
        const connection: Connection = {
          app,
          peer,
          standing: standingOf(agent, capabilities),
          guard: { onError: app.onError, promiseError },
        };
        return merge(
          announcements$,
          route$(calls$, connection).pipe(startWith(connection.standing), toHostState(claimCode)),
        );
      },
    );
  });
}
