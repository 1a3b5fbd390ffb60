import {
  combineLatest,
  EMPTY,
  filter,
  map,
  skip,
  Subscription,
  take,
  takeUntil,
  throwIfEmpty,
  timer,
  type Observable,
} from 'rxjs';
import { ErrorCode, TesseronError } from '../protocol/errors.js';
import { resumeFailed, type Admission, type Greeting } from '../tesseron/agent/accept-host.js';
import type { Peer } from '../tesseron/peer.js';
import { after } from '../util/operators/deadline.js';
import { PAGE_WAIT_MS } from './await-page.js';
import type { EndpointSettings } from './tab-endpoint.js';
import { Tab } from './tab.js';

/**
 * Whether the same gateway holds both tabs, and so sends all of the app's calls to just one of
 * them.
 */
const areRivals = (left: Tab, right: Tab): boolean =>
  left.appId === right.appId &&
  left.claim !== undefined &&
  left.claim.gatewayId === right.claim?.gatewayId;

/**
 * Of an app's tabs, a gateway calls the one that it claimed last, and the others are on standby.
 * The gateway cannot see that a tab is `missing` its page, so the next in rank stands in for it.
 */
function elect(tabs: readonly Tab[], missing: ReadonlySet<Tab>): void {
  const candidates = tabs
    .filter((tab) => tab.claim && !missing.has(tab))
    .sort((left, right) => right.claim!.rank - left.claim!.rank);
  for (const tab of tabs) {
    const leader = candidates.find((candidate) => areRivals(tab, candidate));
    const isOutranked = leader !== undefined && leader.claim!.rank > tab.claim!.rank;
    tab.isOnStandby$.next(isOutranked);
    tab.standIn$.next(missing.has(tab) ? leader?.page$.value : undefined);
  }
}

/**
 * A reloaded page may dial before its old socket has closed. If the old socket outlasts this wait,
 * the tab was duplicated.
 */
const HANDOVER_MS = 500;
/** Most reloads are over by now, so the tab was probably closed. */
const MISSING_AFTER_MS = 1500;

export interface TabsSettings extends EndpointSettings {
  readonly tabTtlMs: number;
  readonly maxTabs: number;
}

/** The tabs that one bridge knows, present or away. */
export class Tabs extends Subscription {
  readonly #bySession = new Map<string, Tab>();
  /** The tabs whose page has left, the longest gone first, each with its timers. */
  readonly #absences = new Map<Tab, Subscription>();
  readonly #missing = new Set<Tab>();

  constructor(private readonly settings: TabsSettings) {
    super();
  }

  admit$(page: Peer, greeting: Greeting): Observable<Admission<never>> {
    const tab$ =
      greeting.sessionId === undefined
        ? this.#open$(greeting)
        : this.#resume$(greeting.sessionId, greeting);
    return tab$.pipe(
      map((tab) => tab.admit(page, greeting)),
      takeUntil(page.transportClosed$),
    );
  }

  #open$(greeting: Greeting): Observable<Tab> {
    this.#makeRoom();
    const tab = new Tab(greeting, this.settings);
    this.#bySession.set(tab.sessionId, tab);
    this.add(tab);
    const neverAdmitted = after(this.settings.limits.handshakeMs, () => tab.unsubscribe());
    tab.add(neverAdmitted);
    tab.add(
      tab.page$.pipe(skip(1)).subscribe((page) => {
        neverAdmitted.unsubscribe();
        this.#absences.get(tab)?.unsubscribe();
        if (!page) this.#timeAbsence(tab);
        this.#elect();
      }),
    );
    tab.add(tab.pairing$.subscribe({ next: () => this.#elect(), error: () => tab.unsubscribe() }));
    tab.add(() => {
      this.#bySession.delete(tab.sessionId);
      this.#absences.get(tab)?.unsubscribe();
      this.#elect();
    });
    return tab.pairing$.pipe(
      filter(Boolean),
      take(1),
      map(() => tab),
    );
  }

  #resume$(sessionId: string, greeting: Greeting): Observable<Tab> {
    const tab = this.#bySession.get(sessionId);
    return (tab?.isResumedBy(greeting) ? tab.page$.pipe(filter((page) => !page)) : EMPTY).pipe(
      take(1),
      map(() => tab),
      // Checked again, since another page with the same token may have come first.
      filter((tab): tab is Tab => tab?.isResumedBy(greeting) === true),
      takeUntil(timer(HANDOVER_MS)),
      throwIfEmpty(resumeFailed),
    );
  }

  #timeAbsence(tab: Tab): void {
    const absence = new Subscription(() => {
      this.#absences.delete(tab);
      this.#missing.delete(tab);
    });
    this.#absences.set(tab, absence);
    // The calls that a stand-in has taken are answered on this tab's connection.
    const standInDone$ = combineLatest([tab.openRequests$, tab.standIn$]).pipe(
      filter(([openRequests, standIn]) => openRequests === 0 || !standIn),
      take(1),
    );
    const forgetAfter = (ms: number, isDue = (): boolean => true): Subscription =>
      after(ms, () =>
        absence.add(standInDone$.pipe(filter(isDue)).subscribe(() => tab.unsubscribe())),
      );
    const markMissing = (): void => {
      this.#missing.add(tab);
      this.#elect();
    };
    absence.add(after(MISSING_AFTER_MS, markMissing));
    absence.add(
      forgetAfter(PAGE_WAIT_MS, () => this.#hasOpenTab((other) => areRivals(tab, other))),
    );
    absence.add(forgetAfter(this.settings.tabTtlMs));
  }

  #hasOpenTab(fits: (tab: Tab) => boolean): boolean {
    return [...this.#bySession.values()].some((tab) => tab.page$.value && fits(tab));
  }

  #elect(): void {
    if (this.closed) return;
    // A tab with neither a page nor an agent has nothing to keep, and would be picked in place of an open one.
    for (const tab of this.#absences.keys())
      if (!tab.claim && this.#hasOpenTab(({ appId }) => appId === tab.appId)) tab.unsubscribe();
    elect([...this.#bySession.values()], this.#missing);
  }

  #makeRoom(): void {
    const { maxTabs } = this.settings;
    if (this.#bySession.size < maxTabs) return;
    const [longestGone] = this.#absences.keys();
    if (!longestGone)
      throw new TesseronError(ErrorCode.InternalError, `Too many open tabs: maxTabs is ${maxTabs}`);
    longestGone.unsubscribe();
  }
}
