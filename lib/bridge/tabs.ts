import {
  EMPTY,
  filter,
  map,
  skip,
  Subscription,
  switchMap,
  take,
  takeUntil,
  throwIfEmpty,
  timer,
  type Observable,
} from 'rxjs';
import { resumeFailed, type Admission, type Greeting } from '../agent/accept-host.js';
import { ErrorCode, TesseronError } from '../protocol/errors.js';
import type { Peer } from '../rpc/peer.js';
import { PAGE_WAIT_MS } from './forwarder.js';
import { Tab, type TabSettings } from './tab.js';

/** A reloaded page may dial before its old socket is seen to close. A page that stays longer was duplicated. */
const HANDOVER_MS = 500;

/** The tabs that one bridge knows, present or away. */
export class Tabs extends Subscription {
  readonly #bySession = new Map<string, Tab>();

  constructor(private readonly settings: TabSettings & { maxTabs: number }) {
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
    tab.add(() => this.#bySession.delete(tab.sessionId));
    tab.add(this.#forgetIfInTheWay(tab));
    this.add(tab);
    return tab.ready$.pipe(map(() => tab));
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

  /** The newest tab of an app serves, so one that was closed and not reloaded would hide one that is open. */
  #forgetIfInTheWay(tab: Tab): Subscription {
    return tab.page$
      .pipe(
        skip(1),
        switchMap((page) => (page ? EMPTY : timer(PAGE_WAIT_MS))),
        filter(() => [...this.#bySession.values()].some((other) => tab.isReplaceableBy(other))),
      )
      .subscribe(() => tab.unsubscribe());
  }

  #makeRoom(): void {
    const { maxTabs } = this.settings;
    if (this.#bySession.size < maxTabs) return;
    const [longestGone] = [...this.#bySession.values()]
      .filter((tab) => tab.leftAt < Infinity)
      .sort((a, b) => a.leftAt - b.leftAt);
    if (!longestGone)
      throw new TesseronError(ErrorCode.InternalError, `Too many open tabs: maxTabs is ${maxTabs}`);
    longestGone.unsubscribe();
  }
}
