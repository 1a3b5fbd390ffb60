import { BehaviorSubject, defer, finalize, noop, Observable, type Subscriber } from 'rxjs';
import { isRecord } from '../protocol/json-values.js';
import type { CallOf } from '../tesseron/accept-calls.js';
import type { Hello, HostMethod, Params } from '../tesseron/methods.js';
import type { Peer } from '../tesseron/peer.js';

/** What a page says or asks while it works: progress, a log or a question. */
export type PageCall = CallOf<
  'actions/progress' | 'actions/consent' | 'log' | 'sampling/request' | 'elicitation/request'
>;

export type PageListener = (page: Page, call: PageCall) => void;

/** A subscription's acknowledgement, and then its values. */
export type WatchEvent = 'acknowledged' | { readonly value: unknown };

export const canWatch = ({ resources }: Hello, name: string): boolean =>
  resources.some((entry) => isRecord(entry) && entry.name === name && entry.subscribable === true);

/**
 * One connection of a page. It may work for its own tab and stand in for another, so it hands
 * each frame to whoever asked for that work.
 */
export class Page {
  /** What it offers now. */
  readonly hello$: BehaviorSubject<Hello>;
  readonly #callers = new Map<string | undefined, PageListener>();
  readonly #watchers = new Map<string, Subscriber<WatchEvent>>();
  #lastId = 0;

  /** `ownTab` hears what belongs to no open invocation. */
  constructor(
    readonly peer: Peer,
    hello: Hello,
    private readonly ownTab: PageListener,
  ) {
    this.hello$ = new BehaviorSubject(hello);
  }

  receive(call: CallOf<HostMethod>): void {
    switch (call.method) {
      case 'actions/list_changed':
      case 'resources/list_changed':
        return this.hello$.next({ ...this.hello$.value, ...call.params });
      case 'resources/updated':
        return this.#watchers.get(call.params.subscriptionId)?.next(call.params as WatchEvent);
      default:
        return (this.#callers.get(call.params.invocationId) ?? this.ownTab)(this, call);
    }
  }

  invoke$(params: Params<'actions/invoke'>, caller: PageListener): Observable<unknown> {
    const { invocationId } = params;
    const answer$ = this.peer.request$('actions/invoke', params);
    return defer(() => {
      // The page refuses an id that is running, and the first caller must go on hearing it.
      if (this.#callers.has(invocationId)) return answer$;
      this.#callers.set(invocationId, caller);
      return answer$.pipe(finalize(() => this.#callers.delete(invocationId)));
    });
  }

  /** It subscribes under an id of its own, since two connections may use the same one. */
  watch$(name: string): Observable<WatchEvent> {
    return new Observable((subscriber) => {
      const subscriptionId = `sub-${++this.#lastId}`;
      this.#watchers.set(subscriptionId, subscriber);
      subscriber.add(() => {
        this.#watchers.delete(subscriptionId);
        this.peer.request$('resources/unsubscribe', { subscriptionId }).subscribe({ error: noop });
      });
      return this.peer.request$('resources/subscribe', { name, subscriptionId }).subscribe({
        next: () => subscriber.next('acknowledged'),
        error: (error: unknown) => subscriber.error(error),
      });
    });
  }
}
