import { audit, filter, ignoreElements, merge, startWith, tap, type Observable } from 'rxjs';
import type { AppHandle } from '../../core/app/app-handle.js';
import type { OnError } from '../../protocol/errors.js';
import { ALL_CAPABILITIES, PROTOCOL_VERSION } from '../../protocol/shapes.js';
import type { Hello } from '../methods.js';
import type { Peer } from '../peer.js';

export const helloOf = ({ info, actions, resources }: AppHandle): Hello => ({
  protocolVersion: PROTOCOL_VERSION,
  app: info,
  actions: [...actions.current.values()],
  resources: [...resources.current.values()],
  capabilities: ALL_CAPABILITIES,
});

/** Clients add a prefix of their own to a tool's name, and several cap the whole at 60 to 64. */
const SAFE_TOOL_NAME_LENGTH = 45;
const warnedOf = new WeakSet<object>();

/** Only a gateway puts the app's id before a name, so only an app that one reaches is warned. */
function warnOfLongNames({ info, actions }: AppHandle, warn: OnError): void {
  for (const action of actions.current.values()) {
    const toolName = `${info.id}__${action.name}`;
    if (toolName.length <= SAFE_TOOL_NAME_LENGTH || warnedOf.has(action)) continue;
    warnedOf.add(action);
    const problem = `its tool name ${toolName} passes ${SAFE_TOOL_NAME_LENGTH} characters, which some clients refuse`;
    warn(new Error(`Action "${action.name}": through the gateway, ${problem}`));
  }
}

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
  const actions$ = announce$('actions').pipe(
    startWith(undefined),
    tap(() => warnOfLongNames(app, peer.onError)),
  );
  return merge(actions$, announce$('resources')).pipe(ignoreElements());
}
