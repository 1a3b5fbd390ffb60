import { mergeMap, Subscription, type Observable } from 'rxjs';
import { alreadyRunning, cancelledByAgent } from '../protocol/errors.js';
import type { FrameId } from '../protocol/frames.js';
import { overLimit } from '../protocol/limits.js';
import type { Peer } from '../rpc/peer.js';
import type { CallOf } from '../tesseron/accept-calls.js';
import type { Params } from '../tesseron/methods.js';
import { awaitPage$ } from './await-page.js';
import type { Page, PageListener } from './page.js';
import type { RelayedTab } from './relayed-tab.js';

interface Invocation {
  readonly id: FrameId;
  readonly lifetime: Subscription;
  /** Where it runs, once it has stopped waiting. */
  page?: Page;
}

/** Takes a gateway's invokes and reads to a page that may be reloading. */
export class RelayedRequests extends Subscription {
  readonly #open = new Set<Subscription>();
  readonly #invocations = new Map<string, Invocation>();

  constructor(
    private readonly gateway: Peer,
    private readonly tab: RelayedTab,
    private readonly toGateway: PageListener,
  ) {
    super(() => {
      // A page that only stood in stays connected, and would work on for nobody. The newest goes
      // first, or ending each call would give the next its turn.
      for (const [invocationId, { page }] of [...this.#invocations].reverse())
        if (page !== tab.page$.value) page?.peer.notify('actions/cancel', { invocationId });
      this.#open.forEach((request) => request.unsubscribe());
    });
  }

  read({ id, params }: CallOf<'resources/read'>): void {
    this.#forward(id, (page) => page.peer.request$('resources/read', params));
  }

  invoke({ id, params }: CallOf<'actions/invoke'>): void {
    const { invocationId } = params;
    if (this.#invocations.has(invocationId))
      return void this.gateway.refuse(id, alreadyRunning(invocationId));
    const invocation: Invocation = {
      id,
      lifetime: new Subscription(() => this.#invocations.delete(invocationId)),
    };
    this.#invocations.set(invocationId, invocation);
    const start$ = (page: Page): Observable<unknown> => {
      invocation.page = page;
      return page.invoke$(params, this.toGateway);
    };
    this.#forward(id, start$, invocation.lifetime);
  }

  cancel(params: Params<'actions/cancel'>): void {
    const invocation = this.#invocations.get(params.invocationId);
    if (invocation?.page) {
      invocation.page.peer.notify('actions/cancel', params);
    } else if (invocation) {
      invocation.lifetime.unsubscribe();
      this.gateway.refuse(invocation.id, cancelledByAgent());
    }
  }

  #forward(
    id: FrameId,
    ask$: (page: Page) => Observable<unknown>,
    lifetime = new Subscription(),
  ): void {
    const { gateway } = this;
    if (this.#open.size >= gateway.limits.invocations) {
      gateway.refuse(id, overLimit(gateway.limits, 'invocations'));
      return lifetime.unsubscribe();
    }
    this.tab.openRequests$.next(this.#open.add(lifetime).size);
    lifetime.add(() => {
      this.#open.delete(lifetime);
      this.tab.openRequests$.next(this.#open.size);
    });
    const answering = gateway.answer(id, awaitPage$(this.tab.servingPage$).pipe(mergeMap(ask$)));
    lifetime.add(answering);
    answering.add(() => lifetime.unsubscribe());
  }
}
