import { of, tap, type Observable } from 'rxjs';
import type { AppHandle } from '../../core/app/app-handle.js';
import type { Agent, Capabilities, Credentials } from '../../protocol/shapes.js';
import type { Peer } from '../peer.js';
import { acceptHost, resumeFailed, sendClaim, type Admission } from './accept-host.js';
import { remoteHandle$ } from './remote-handle.js';

/**
 * Welcomes a host and claims it, for an agent that needs no code and keeps no sessions.
 * `minted` is the manifest's claim.
 */
export function claimHost$(
  peer: Peer,
  agent: Agent,
  capabilities: Capabilities,
  minted?: Credentials,
): Observable<AppHandle> {
  const welcome = {
    sessionId: minted?.sessionId ?? `session-${agent.id}`,
    resumeToken: minted?.resumeToken,
    agent,
    capabilities,
  };
  return acceptHost(peer, (greeting) => {
    if (greeting.resumeToken !== undefined) throw resumeFailed();
    return of<Admission<AppHandle>>({
      welcome,
      serve: (calls$) =>
        remoteHandle$(peer, greeting, calls$).pipe(tap(() => sendClaim(peer, agent, capabilities))),
    });
  });
}
