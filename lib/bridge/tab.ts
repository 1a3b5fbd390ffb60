import {
  BehaviorSubject,
  combineLatest,
  distinctUntilChanged,
  EMPTY,
  endWith,
  filter,
  ignoreElements,
  map,
  merge,
  skip,
  Subject,
  Subscription,
  switchMap,
  takeUntil,
  tap,
  type Observable,
} from 'rxjs';
import { mintId, mintToken, sameSecret } from '../node/host/secrets.js';
import { ErrorCode, TesseronError } from '../protocol/errors.js';
import { ALL_CAPABILITIES, PENDING_AGENT } from '../protocol/shapes.js';
import type { Call } from '../rpc/classify.js';
import { acceptCalls } from '../tesseron/accept-calls.js';
import type { Admission, Greeting } from '../tesseron/agent/accept-host.js';
import { fromHost } from '../tesseron/from-host.js';
import type { Hello } from '../tesseron/methods.js';
import type { Peer } from '../tesseron/peer.js';
import { Page, type PageCall } from './page.js';
import type { RelayedTab } from './relayed-tab.js';
import {
  tabEndpoint$,
  type TabClaim,
  type EndpointSettings,
  type TabPairing,
} from './tab-endpoint.js';

const UNCLAIMED = {
  agent: PENDING_AGENT,
  capabilities: { ...ALL_CAPABILITIES, sampling: false, elicitation: false },
};

const helloOf = ({ sessionId, resumeToken, ...hello }: Greeting): Hello => hello;

/** A browser tab, across its reloads. */
export class Tab extends Subscription implements RelayedTab {
  readonly sessionId = mintId('tab_');
  readonly appId: string;
  readonly page$ = new BehaviorSubject<Page | undefined>(undefined);
  /** Undefined until it has a code. It fails if the endpoint does, and ends with the tab. */
  readonly pairing$ = new BehaviorSubject<TabPairing | undefined>(undefined);
  readonly hello$: BehaviorSubject<Hello>;
  readonly strayCalls$ = new Subject<[Page, PageCall]>();
  readonly openRequests$ = new BehaviorSubject(0);
  /** `elect` in tabs.ts sets these two. */
  readonly standIn$ = new BehaviorSubject<Page | undefined>(undefined);
  readonly isOnStandby$ = new BehaviorSubject(false);
  readonly servingPage$ = combineLatest([this.page$, this.standIn$]).pipe(
    map(([own, standIn]) => own ?? standIn),
    distinctUntilChanged(),
  );
  #resumeToken = mintToken();

  constructor(greeting: Greeting, settings: EndpointSettings) {
    super(() => this.pairing$.complete());
    this.appId = greeting.app.id;
    this.hello$ = new BehaviorSubject(helloOf(greeting));
    const offers$ = this.servingPage$.pipe(switchMap((page) => page?.hello$ ?? EMPTY));
    this.add(offers$.subscribe(this.hello$));
    this.add(tabEndpoint$(this, settings).subscribe(this.pairing$));
  }

  get claim(): TabClaim | undefined {
    const pairing = this.pairing$.hasError ? undefined : this.pairing$.value;
    return pairing?.claimCode === undefined ? pairing : undefined;
  }

  isResumedBy({ app, resumeToken = '' }: Greeting): boolean {
    return !this.closed && app.id === this.appId && sameSecret(resumeToken, this.#resumeToken);
  }

  admit(peer: Peer, greeting: Greeting): Admission<never> {
    const { agent, capabilities } = this.claim?.profile ?? UNCLAIMED;
    return {
      welcome: {
        sessionId: this.sessionId,
        resumeToken: (this.#resumeToken = mintToken()),
        claimCode: this.pairing$.value?.claimCode,
        // A welcome cannot say standby, so the agent is named by the claim that follows.
        agent: this.isOnStandby$.value ? PENDING_AGENT : agent,
        capabilities,
      },
      serve: (calls$) => this.#serve$(peer, greeting, calls$),
    };
  }

  #serve$(peer: Peer, greeting: Greeting, calls$: Observable<Call>): Observable<never> {
    const page = new Page(peer, helloOf(greeting), (...stray) => this.#onStrayCall(...stray));
    const tellClaim = (): void => this.#tellClaim(peer);
    if (this.isOnStandby$.value) tellClaim();
    this.page$.next(page);
    peer.transportClosed$.subscribe(() => this.page$.next(undefined));
    const changes$ = merge(
      this.pairing$.pipe(skip(1)),
      this.isOnStandby$.pipe(distinctUntilChanged(), skip(1)),
    );
    // No frame can give a page a new code. Closing makes it cancel the old agent's work, come
    // back, and get one in its welcome.
    const agentLeft$ = this.pairing$.pipe(
      skip(1),
      filter(() => !this.claim),
      endWith(undefined),
    );
    const received$ = calls$.pipe(
      acceptCalls(peer, fromHost),
      tap((call) => page.receive(call)),
    );
    return merge(received$, changes$.pipe(tap(tellClaim))).pipe(
      ignoreElements(),
      takeUntil(agentLeft$),
    );
  }

  #tellClaim(peer: Peer): void {
    if (!this.claim) return;
    const { agent, capabilities: agentCapabilities } = this.claim.profile;
    const standby = this.isOnStandby$.value || undefined;
    peer.notify('tesseron/claimed', { agent, agentCapabilities, claimedAt: Date.now(), standby });
  }

  #onStrayCall(page: Page, call: PageCall): void {
    if (this.strayCalls$.observed) return this.strayCalls$.next([page, call]);
    if (call.id !== undefined)
      page.peer.refuse(
        call.id,
        new TesseronError(ErrorCode.Unauthorized, 'No agent holds this tab'),
      );
  }
}
