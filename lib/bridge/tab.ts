import {
  BehaviorSubject,
  endWith,
  filter,
  ignoreElements,
  ReplaySubject,
  skip,
  Subject,
  Subscription,
  take,
  takeUntil,
  tap,
  type Observable,
} from 'rxjs';
import { sendClaim, type Admission, type Greeting } from '../agent/accept-host.js';
import type { HostCall } from '../agent/remote-call.js';
import type { AgentProfile } from '../protocol/shapes.js';
import { hostEndpoint$ } from '../node/host-endpoint.js';
import { mintId, mintToken, sameSecret } from '../node/secrets.js';
import { ErrorCode, TesseronError, type OnError } from '../protocol/errors.js';
import { fromHost } from '../protocol/from-host.js';
import { fromGateway } from '../protocol/from-gateway.js';
import type { Limits } from '../protocol/limits.js';
import type { Hello } from '../protocol/methods.js';
import { ALL_CAPABILITIES, PENDING_AGENT } from '../protocol/shapes.js';
import { acceptCalls } from '../rpc/accept-calls.js';
import type { Call } from '../rpc/classify.js';
import { after } from '../util/deadline.js';
import { createPeer, type Peer, type Link } from '../rpc/peer.js';
import { relay$, type RelayedTab } from './relay.js';

export interface TabSettings {
  readonly tabTtlMs: number;
  readonly manifestDir: string | false | undefined;
  readonly limits: Limits;
  readonly onError: OnError;
}

const UNCLAIMED: AgentProfile = {
  agent: PENDING_AGENT,
  capabilities: { ...ALL_CAPABILITIES, sampling: false, elicitation: false },
};

const helloOf = ({ sessionId, resumeToken, ...hello }: Greeting): Hello => hello;

/** A browser tab, across its reloads. To a gateway it is a host like any other, with an endpoint and a manifest of its own. */
export class Tab extends Subscription implements RelayedTab {
  readonly sessionId = mintId('tab_');
  readonly page$ = new BehaviorSubject<Peer | undefined>(undefined);
  readonly hello$: BehaviorSubject<Hello>;
  readonly fromPage$ = new Subject<[page: Peer, call: HostCall]>();
  /** Emits once the tab has a claim code. */
  readonly ready$: Observable<unknown>;
  /** When its page left; `Infinity` unless it is gone. */
  leftAt = Infinity;

  readonly #claimCode$ = new ReplaySubject<string>(1);
  #claimCode = '';
  #profile = UNCLAIMED;
  #resumeToken = mintToken();
  #expiry: Subscription;

  constructor(
    greeting: Greeting,
    private readonly settings: TabSettings,
  ) {
    super(() => this.#claimCode$.complete());
    const { limits, onError, manifestDir } = settings;
    this.hello$ = new BehaviorSubject(helloOf(greeting));
    this.ready$ = this.#claimCode$.pipe(take(1));
    this.#expiry = this.#expireIn(limits.handshakeMs);
    const service = {
      app: greeting.app,
      limits,
      onError,
      serve$: (link: Link) => relay$(createPeer(link, fromGateway, limits, onError), this),
    };
    const endpoint = hostEndpoint$(service, { manifestDir })
      .pipe(filter((state) => state.status === 'unclaimed'))
      .subscribe({
        next: ({ claimCode }) => {
          this.#profile = UNCLAIMED;
          this.#claimCode$.next((this.#claimCode = claimCode));
        },
        error: (error: unknown) => {
          this.#claimCode$.error(error);
          this.unsubscribe();
        },
      });
    this.add(endpoint);
  }

  /** Whether an agent that loses this tab would find the other in its place. */
  isReplaceableBy(other: Tab): boolean {
    const isSameApp = other.hello$.value.app.id === this.hello$.value.app.id;
    return (
      isSameApp &&
      other.page$.value !== undefined &&
      (this.#profile === UNCLAIMED || other.#profile !== UNCLAIMED)
    );
  }

  isResumedBy({ app, resumeToken = '' }: Greeting): boolean {
    return (
      !this.closed &&
      app.id === this.hello$.value.app.id &&
      sameSecret(resumeToken, this.#resumeToken)
    );
  }

  admit(page: Peer, greeting: Greeting): Admission<never> {
    const { sessionId } = this;
    const claimCode = this.#profile === UNCLAIMED ? this.#claimCode : undefined;
    return {
      welcome: {
        sessionId,
        resumeToken: (this.#resumeToken = mintToken()),
        claimCode,
        ...this.#profile,
      },
      serve: (calls$) => this.#serve$(page, greeting, calls$),
    };
  }

  claim(profile: AgentProfile): void {
    this.#profile = profile;
    if (this.page$.value) sendClaim(this.page$.value, profile.agent, profile.capabilities);
  }

  #serve$(page: Peer, greeting: Greeting, calls$: Observable<Call>): Observable<never> {
    this.#expiry.unsubscribe();
    this.leftAt = Infinity;
    this.hello$.next(helloOf(greeting));
    this.page$.next(page);
    page.transportClosed$.subscribe(() => {
      this.leftAt = performance.now();
      this.#expiry = this.#expireIn(this.settings.tabTtlMs);
      this.page$.next(undefined);
    });
    // No frame can give a page a new code. Closing makes it cancel the old agent's work, come back, and get one in its welcome.
    const agentLeft$ = this.#claimCode$.pipe(skip(1), endWith(undefined));
    return calls$.pipe(
      acceptCalls(page, fromHost),
      tap((call) => this.#receive(page, call)),
      ignoreElements(),
      takeUntil(agentLeft$),
    );
  }

  #receive(page: Peer, call: HostCall): void {
    if (call.method === 'actions/list_changed' || call.method === 'resources/list_changed')
      this.hello$.next({ ...this.hello$.value, ...call.params });
    else if (this.fromPage$.observed) this.fromPage$.next([page, call]);
    else if (call.id !== undefined)
      page.refuse(call.id, new TesseronError(ErrorCode.Unauthorized, 'No agent holds this tab'));
  }

  #expireIn(ms: number): Subscription {
    const expiry = after(ms, () => this.unsubscribe());
    this.add(expiry);
    return expiry;
  }
}
