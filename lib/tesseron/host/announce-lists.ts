import { audit, filter, ignoreElements, merge, startWith, tap, type Observable } from 'rxjs';
import type { AppHandle } from '../../core/app/app-handle.js';
import { ALL_CAPABILITIES, PROTOCOL_VERSION } from '../../protocol/shapes.js';
import type { Peer } from '../../rpc/peer.js';
import type { Hello } from '../methods.js';

export const helloOf = ({ info, actions, resources }: AppHandle): Hello => ({
  protocolVersion: PROTOCOL_VERSION,
  app: info,
  actions: [...actions.current.values()],
  resources: [...resources.current.values()],
  capabilities: ALL_CAPABILITIES,
});

/** Sends each list when it no longer is as the `hello` had it, and once for each later burst. */
export function announceLists$(
  app: AppHandle,
  hello: Hello,
  peer: Peer,
  burstEnd$: Observable<unknown>,
): Observable<never> {
  function announce$(list: 'actions' | 'resources'): Observable<unknown> {
    const entries = (): unknown[] => [...app[list].current.values()];
    const now = entries();
    const isAsSaid =
      now.length === hello[list].length &&
      now.every((entry, index) => entry === hello[list][index]);
    return app[list].changed$.pipe(
      audit(() => burstEnd$),
      startWith(undefined),
      filter((_, index) => index > 0 || !isAsSaid),
      tap(() => peer.notify(`${list}/list_changed`, { [list]: entries() } as never)),
    );
  }
  return merge(announce$('actions'), announce$('resources')).pipe(ignoreElements());
}
