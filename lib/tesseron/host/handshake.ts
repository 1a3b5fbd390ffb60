import {
  catchError,
  defer,
  distinctUntilChanged,
  mergeMap,
  pipe,
  tap,
  type Observable,
  type OperatorFunction,
} from 'rxjs';
import {
  ErrorCode,
  hasCode,
  TesseronError,
  tooLate,
  UnreadableAnswer,
} from '../../protocol/errors.js';
import {
  isCompatibleVersion,
  PENDING_AGENT,
  PROTOCOL_VERSION,
  type Agent,
  type AgentProfile,
  type Capabilities,
  type Credentials,
  type Welcome,
} from '../../protocol/shapes.js';
import { deadline } from '../../util/operators/deadline.js';
import type { Hello, Params } from '../methods.js';
import type { Peer } from '../peer.js';

/** Where a host stands with its agent. A tab is on `standby` while another tab serves. */
export type HostState =
  | { status: 'waiting' }
  | { status: 'unclaimed'; claimCode: string }
  | { status: 'claimed'; agent: Agent; capabilities: Capabilities; standby?: true };

/** Keeps what resumes a session, from one connection to the next. */
export interface CredentialStore {
  credentials?: Credentials;
}

export const profileOf = (agent: Agent, capabilities: Capabilities): AgentProfile => ({
  agent: Object.freeze(agent),
  capabilities: Object.freeze(capabilities),
});

/** What a host knows of its agent, and whether another tab of its app serves that agent. */
export interface HostProfile extends AgentProfile {
  readonly standby?: boolean;
}

export const afterClaim = (
  profile: AgentProfile,
  { agent, agentCapabilities, standby }: Params<'tesseron/claimed'>,
): HostProfile => ({
  ...profileOf(agent, agentCapabilities ?? profile.capabilities),
  standby: standby === true,
});

/**
 * Turns the welcome's profile, and then each claim's, into states. A welcome with a code means
 * unclaimed, whatever agent it names.
 */
export function toHostState(claimCode?: string): OperatorFunction<HostProfile, HostState> {
  return pipe(
    mergeMap(({ agent, capabilities, standby }: HostProfile, index): HostState[] => {
      if (claimCode && index === 0) return [{ status: 'unclaimed', claimCode }];
      if (agent.id === PENDING_AGENT.id) return [];
      return [{ status: 'claimed', agent, capabilities, ...(standby && { standby }) }];
    }),
    distinctUntilChanged((before, now) => JSON.stringify(before) === JSON.stringify(now)),
  );
}

/** Resumes if it can, else says hello. Emits the welcome, or fails. */
export function handshake$(
  peer: Peer,
  hello: Hello,
  store: CredentialStore = {},
): Observable<Welcome> {
  const hello$ = peer.request$('tesseron/hello', hello);
  const resume$ = (credentials: Credentials): Observable<Welcome> =>
    peer.request$('tesseron/resume', { ...hello, ...credentials }).pipe(
      catchError((error: unknown) => {
        const isFinal =
          peer.transportClosed$.ended ||
          error instanceof UnreadableAnswer ||
          hasCode(error, ErrorCode.ProtocolMismatch);
        if (isFinal) throw error;
        store.credentials = undefined;
        return hello$;
      }),
    );
  return defer(() => (store.credentials ? resume$(store.credentials) : hello$)).pipe(
    deadline(peer.limits.handshakeMs, tooLate('No welcome came')),
    tap(({ protocolVersion, sessionId, resumeToken }) => {
      if (!isCompatibleVersion(protocolVersion)) {
        throw new TesseronError(
          ErrorCode.ProtocolMismatch,
          `The gateway speaks protocol ${JSON.stringify(protocolVersion)}, this host ${PROTOCOL_VERSION}`,
        );
      }
      store.credentials = resumeToken === undefined ? undefined : { sessionId, resumeToken };
    }),
  );
}
