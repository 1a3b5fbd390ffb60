import {
  finalize,
  map,
  mergeMap,
  of,
  Subscription,
  tap,
  throwIfEmpty,
  type Observable,
} from 'rxjs';
import type { AppHandle } from '../core/app/app-handle.js';
import { traced } from '../core/app/trace.js';
import { mintClaim } from '../node/host/secrets.js';
import type { Manifest } from '../node/manifests/manifest.js';
import { dial$, DialRefused } from '../node/sockets/dial.js';
import { ErrorCode, TesseronError } from '../protocol/errors.js';
import { DEFAULT_LIMITS } from '../protocol/limits.js';
import { messageOf } from '../protocol/message-of.js';
import {
  ALL_CAPABILITIES,
  PENDING_AGENT,
  type AgentProfile,
  type Capabilities,
  type Credentials,
} from '../protocol/shapes.js';
import {
  acceptHost,
  resumeFailed,
  sendClaim,
  type Admission,
  type Greeting,
} from '../tesseron/agent/accept-host.js';
import { remoteHandle$ } from '../tesseron/agent/remote-handle.js';
import { fromHost } from '../tesseron/from-host.js';
import { createPeer, type Peer } from '../tesseron/peer.js';
import type { ClaimedApps } from './claimed-apps.js';
import { ResumableSessions } from './resumable-sessions.js';
import type { GatewaySettings } from './settings.js';

/** A session to which this gateway has given a code. */
export interface UnclaimedSession {
  readonly app: AppHandle;
  readonly code: string;
  claim(): void;
}

interface HostSessionsOptions {
  /** From `nextRank`. Of two claimed sessions of one app, the one with the higher rank serves. */
  readonly rank: number;
  /** Whether a person gave the code in the manifest. */
  readonly codeGiven: boolean;
}

const sharedCapabilities = (
  agent: Capabilities,
  host: Capabilities = ALL_CAPABILITIES,
): Capabilities => ({
  streaming: agent.streaming && host.streaming,
  subscriptions: agent.subscriptions && host.subscriptions,
  sampling: agent.sampling && host.sampling,
  elicitation: agent.elicitation && host.elicitation,
});

/** Opens sessions with hosts, and decides for each whether it is claimed. */
export class HostSessions extends Subscription {
  readonly unclaimed = new Set<UnclaimedSession>();
  readonly #resumable: ResumableSessions;
  #lastRank = 0;

  constructor(
    private readonly apps: ClaimedApps,
    private readonly settings: GatewaySettings,
    private readonly client: () => AgentProfile,
  ) {
    super();
    this.add((this.#resumable = new ResumableSessions(settings.resumeTtlMs)));
  }

  nextRank(): number {
    return ++this.#lastRank;
  }

  /** Emits the app once it is welcomed, and completes when the connection closes. */
  open$(manifest: Manifest, options: HostSessionsOptions): Observable<AppHandle> {
    const warn = (error: unknown): void =>
      this.settings.warn(new Error(`${manifest.appName}: ${messageOf(error)}`));
    // A Unix socket that nobody listens at shows as a link that fails.
    let linkFault: unknown;
    return dial$(manifest, DEFAULT_LIMITS, warn).pipe(
      mergeMap((link) => {
        const inbound$ = link.inbound$.pipe(
          tap({ error: (error: unknown) => (linkFault = error) }),
        );
        const peer = createPeer({ ...link, inbound$ }, fromHost, DEFAULT_LIMITS, warn);
        return acceptHost(peer, (greeting) => of(this.#admit(peer, greeting, manifest, options)));
      }),
      throwIfEmpty(() => linkFault ?? new DialRefused()),
      tap({ error: warn }),
    );
  }

  #admit(
    peer: Peer,
    greeting: Greeting,
    { hostMintedClaim }: Manifest,
    { rank, codeGiven }: HostSessionsOptions,
  ): Admission<AppHandle> {
    const { trusted, trace, showCode } = this.settings;
    const appId = greeting.app.id;
    const { sessionId, resumeToken } = greeting;
    const isResume = sessionId !== undefined && resumeToken !== undefined;
    if (isResume && !this.#resumable.redeem(appId, { sessionId, resumeToken }))
      throw resumeFailed();
    const isClaimed = isResume || codeGiven || trusted.includes(appId);
    if (hostMintedClaim && !isClaimed)
      throw new TesseronError(
        ErrorCode.Unauthorized,
        'This is not the app that its manifest names',
      );

    const fresh = mintClaim();
    const credentials: Credentials = isResume
      ? { sessionId, resumeToken: fresh.resumeToken }
      : (hostMintedClaim ?? fresh);
    const { agent, capabilities: offered } = this.client();
    const capabilities = sharedCapabilities(offered, greeting.capabilities);
    const lifetime = new Subscription();

    const claim = (app: AppHandle, rank: number): void => {
      if (!isResume) sendClaim(peer, agent, capabilities);
      lifetime.add(this.apps.add(app, rank));
      lifetime.add(() => this.#resumable.keep(appId, credentials));
    };
    const awaitClaim = (app: AppHandle): void => {
      const session: UnclaimedSession = {
        app,
        code: fresh.code,
        claim: () => this.unclaimed.delete(session) && claim(app, this.nextRank()),
      };
      this.unclaimed.add(session);
      lifetime.add(() => this.unclaimed.delete(session));
      // Some hosts never show their user a code that the gateway made.
      showCode(app.info.name, fresh.code);
    };
    return {
      welcome: {
        sessionId: credentials.sessionId,
        resumeToken: credentials.resumeToken,
        capabilities,
        ...(isClaimed ? { agent } : { agent: PENDING_AGENT, claimCode: fresh.code }),
      },
      serve: (calls$) =>
        remoteHandle$(peer, greeting, calls$).pipe(
          map((app) => (trace ? traced(app, trace) : app)),
          tap((app) => (isClaimed ? claim(app, rank) : awaitClaim(app))),
          finalize(() => lifetime.unsubscribe()),
        ),
    };
  }
}
