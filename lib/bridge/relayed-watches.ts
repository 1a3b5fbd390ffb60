import {
  catchError,
  EMPTY,
  filter,
  ignoreElements,
  of,
  Subscription,
  switchMap,
  take,
  throwError,
  type Observable,
} from 'rxjs';
import { overLimit } from '../protocol/limits.js';
import type { CallOf } from '../tesseron/accept-calls.js';
import type { Peer } from '../tesseron/peer.js';
import { awaitPage$ } from './await-page.js';
import { canWatch, type Page, type WatchEvent } from './page.js';
import type { RelayedTab } from './relayed-tab.js';

/** Keeps a gateway's subscriptions going on whichever page is there, across reloads. */
export class RelayedWatches extends Subscription {
  readonly #byId = new Map<string, Subscription>();

  constructor(
    private readonly gateway: Peer,
    private readonly tab: RelayedTab,
  ) {
    super(() => this.#byId.forEach((watch) => watch.unsubscribe()));
  }

  start({ id, params: { name, subscriptionId } }: CallOf<'resources/subscribe'>): void {
    const { gateway } = this;
    this.#byId.get(subscriptionId)?.unsubscribe();
    if (this.#byId.size >= gateway.limits.subscriptions) {
      gateway.refuse(id, overLimit(gateway.limits, 'subscriptions'));
      return;
    }

    let isAnswered = false;
    const acknowledge = (): void => {
      if (!isAnswered) gateway.respond(id, null);
      isAnswered = true;
    };
    const watch = new Subscription(() => {
      this.#byId.delete(subscriptionId);
      // A subscription that is withdrawn while it waits still gets its answer.
      acknowledge();
    });
    this.#byId.set(subscriptionId, watch);
    const events$ = this.tab.servingPage$.pipe(
      switchMap((page) => (isAnswered ? this.#renew$(page, name) : this.#open$(page, name))),
    );
    watch.add(
      events$.subscribe({
        next(event) {
          if (event === 'acknowledged') acknowledge();
          else gateway.notify('resources/updated', { subscriptionId, value: event.value });
        },
        error(error: unknown) {
          isAnswered = true;
          gateway.refuse(id, error);
          watch.unsubscribe();
        },
      }),
    );
  }

  stop({ id, params }: CallOf<'resources/unsubscribe'>): void {
    this.#byId.get(params.subscriptionId)?.unsubscribe();
    this.gateway.respond(id, null);
  }

  /** What the page offered before it left is acknowledged at once, however long it stays away. */
  #open$(page: Page | undefined, name: string): Observable<WatchEvent> {
    if (!page && canWatch(this.tab.hello$.value, name)) return of('acknowledged');
    if (!page) return awaitPage$(this.tab.servingPage$).pipe(ignoreElements());
    const isCutOff = (): boolean => page.peer.transportClosed$.ended;
    return page
      .watch$(name)
      .pipe(catchError((error: unknown) => (isCutOff() ? EMPTY : throwError(() => error))));
  }

  /** A reloaded page may register the resource some time after it connects. */
  #renew$(page: Page | undefined, name: string): Observable<WatchEvent> {
    if (!page) return EMPTY;
    return page.hello$.pipe(
      filter((hello) => canWatch(hello, name)),
      take(1),
      switchMap(() => page.watch$(name)),
      catchError(() => EMPTY),
    );
  }
}
