import {
  catchError,
  EMPTY,
  filter,
  map,
  skip,
  Subscription,
  switchMap,
  take,
  tap,
  throwError,
  timeout,
  type Observable,
} from 'rxjs';
import { alreadyRunning, cancelledByAgent, ErrorCode, TesseronError } from '../protocol/errors.js';
import { isRecord } from '../protocol/json-values.js';
import type { FrameId } from '../protocol/frames.js';
import { overLimit } from '../protocol/limits.js';
import type { Params } from '../protocol/methods.js';
import type { CallOf } from '../rpc/accept-calls.js';
import type { Peer } from '../rpc/peer.js';
import type { RelayedTab } from './relay.js';

type Request = CallOf<
  'actions/invoke' | 'resources/read' | 'resources/subscribe' | 'resources/unsubscribe'
>;

export const PAGE_WAIT_MS = 5000;

/** Takes a gateway's calls to a page that may be reloading, and renews its subscriptions afterwards. */
export class Forwarder extends Subscription {
  readonly #requests = new Set<Subscription>();
  readonly #invocations = new Map<string, { id: FrameId; request: Subscription }>();
  readonly #renewals = new Map<string, Subscription>();

  constructor(
    private readonly gateway: Peer,
    private readonly tab: RelayedTab,
  ) {
    super(() =>
      [...this.#requests, ...this.#renewals.values()].forEach((open) => open.unsubscribe()),
    );
  }

  forward(call: Request | CallOf<'actions/cancel'>): unknown {
    const { gateway } = this;
    const { limits } = gateway;
    if (call.method === 'actions/cancel') return this.#cancel(call.params);
    if (this.#requests.size >= limits.invocations)
      return gateway.refuse(call.id, overLimit(limits, 'invocations'));
    switch (call.method) {
      case 'actions/invoke':
        return this.#invoke(call);
      case 'resources/read':
        return this.#request(call);
      case 'resources/subscribe':
        if (
          this.#renewals.size >= limits.subscriptions &&
          !this.#renewals.has(call.params.subscriptionId)
        ) {
          return gateway.refuse(call.id, overLimit(limits, 'subscriptions'));
        }
        return this.#request(call, () => this.#renewOnReload(call.params));
      case 'resources/unsubscribe':
        this.#stopRenewing(call.params.subscriptionId);
        // Again on success, in case its subscribe was still on the way.
        return this.#request(call, () => this.#stopRenewing(call.params.subscriptionId));
    }
  }

  #invoke(call: CallOf<'actions/invoke'>): unknown {
    const { invocationId } = call.params;
    if (this.#invocations.has(invocationId))
      return this.gateway.refuse(call.id, alreadyRunning(invocationId));
    const request = this.#request(call);
    this.#invocations.set(invocationId, { id: call.id, request });
    return request.add(() => this.#invocations.delete(invocationId));
  }

  #cancel(params: Params<'actions/cancel'>): void {
    const page = this.tab.page$.value;
    const waiting = this.#invocations.get(params.invocationId);
    if (page) {
      page.notify('actions/cancel', params);
    } else if (waiting) {
      waiting.request.unsubscribe();
      this.gateway.refuse(waiting.id, cancelledByAgent());
    }
  }

  #request({ id, method, params }: Request, onSuccess?: () => void): Subscription {
    const pageIsGone = (): TesseronError =>
      new TesseronError(
        ErrorCode.TransportClosed,
        `The page is closed, or took over ${PAGE_WAIT_MS} ms to reload`,
      );
    const result$: Observable<unknown> = this.tab.page$.pipe(
      filter(Boolean),
      timeout({ first: PAGE_WAIT_MS, with: () => throwError(pageIsGone) }),
      take(1),
      switchMap((page) =>
        page.request$(method, params).pipe(
          map((result) => result ?? null),
          tap(() => onSuccess?.()),
          // A subscribe that a reload cut off is renewed like any other.
          catchError((error: unknown) =>
            method === 'resources/subscribe' && page.transportClosed$.ended
              ? result$
              : throwError(() => error),
          ),
        ),
      ),
    );
    const request = this.gateway.answer(id, result$);
    this.#requests.add(request);
    request.add(() => this.#requests.delete(request));
    return request;
  }

  #renewOnReload(params: Params<'resources/subscribe'>): void {
    // A reloaded page may register the resource some time after it connects.
    const renew$ = (page: Peer): Observable<unknown> =>
      this.tab.hello$.pipe(
        filter(({ resources }) =>
          resources.some((entry) => isRecord(entry) && entry.name === params.name),
        ),
        take(1),
        switchMap(() => page.request$('resources/subscribe', params)),
        catchError(() => EMPTY),
      );
    const renewals$ = this.tab.page$.pipe(
      skip(1),
      switchMap((page) => (page ? renew$(page) : EMPTY)),
    );
    this.#stopRenewing(params.subscriptionId);
    this.#renewals.set(params.subscriptionId, renewals$.subscribe());
  }

  #stopRenewing(subscriptionId: string): void {
    this.#renewals.get(subscriptionId)?.unsubscribe();
    this.#renewals.delete(subscriptionId);
  }
}
