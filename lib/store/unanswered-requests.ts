import { noop, Subject, Subscription, type Observable } from 'rxjs';
import { now } from '../util/clock.js';
import { typeOf } from './reply-patterns.js';

/** How long a request is waited for, and how long a store that was used only once is watched. */
const MEMORY_MS = 5 * 60_000;

/** The replies that one kind of request gets. */
export interface Replies {
  readonly accepts: (action: unknown) => boolean;
  /** The types of its successes. A predicate has none. */
  readonly types: readonly (string | undefined)[];
}

export interface StoreRequest {
  readonly replies: Replies;
  readonly at: number;
  /** The action itself, if it showed among the store's actions. */
  action?: unknown;
  /** Set once a reply came that could have been another request's as well. */
  isInDoubt?: boolean;
}

/**
 * The requests of one store that await their reply, whoever made them: a call, a call that was
 * cancelled since, or the user. It learns from each call which type of action is a request.
 */
export class UnansweredRequests {
  /** Each reply, with the requests that it may belong to. */
  readonly replied$ = new Subject<{ reply: unknown; requests: StoreRequest[] }>();
  /** Each action that no known request awaits. */
  readonly unclaimed$ = new Subject<unknown>();
  readonly #repliesByType = new Map<string | undefined, Replies>();
  #requests: StoreRequest[] = [];
  #dispatching: StoreRequest | undefined;
  #watch = Subscription.EMPTY;
  #watchedSince = 0;
  #uses = 0;

  constructor(private readonly actions$: Observable<unknown>) {}

  /** How long the store has been watched. A request that was made before that is unknown. */
  get watchedMs(): number {
    return now() - this.#watchedSince;
  }

  awaits({ types }: Replies): boolean {
    this.#forgetOld();
    return this.#requests.some(({ replies }) => replies.types.some((type) => types.includes(type)));
  }

  /** Notes a call's request, and makes it. */
  make(request: StoreRequest, dispatch: () => void): void {
    this.#uses++;
    // What a subject replays meanwhile is neither a reply nor a request.
    if (this.#watch.closed) this.#startWatching();
    this.#requests.push(request);
    this.#dispatching = request;
    try {
      dispatch();
    } catch (error) {
      this.#requests = this.#requests.filter((other) => other !== request);
      throw error;
    } finally {
      this.#dispatching = undefined;
    }
  }

  #startWatching(): void {
    this.#watchedSince = now();
    this.#repliesByType.clear();
    this.#watch = this.actions$.subscribe({ next: (action) => this.#note(action), error: noop });
  }

  #note(action: unknown): void {
    this.#forgetOld();
    const requests = this.#requests.filter(({ replies }) => replies.accepts(action));
    if (requests.length > 0) this.#noteReply(action, requests);
    else this.#noteRequest(action);
    // A stream may have been made for one call. A timer would keep a process alive and a page unstable.
    if (this.#uses === 1 && this.watchedMs > MEMORY_MS && !this.replied$.observed)
      this.#watch.unsubscribe();
  }

  #noteReply(reply: unknown, requests: StoreRequest[]): void {
    if (requests.length > 1) for (const request of requests) request.isInDoubt = true;
    this.#requests = this.#requests.filter((other) => other !== requests[0]);
    this.replied$.next({ reply, requests });
  }

  #noteRequest(action: unknown): void {
    const [own, type] = [this.#dispatching, typeOf(action)];
    const replies = this.#repliesByType.get(type);
    this.#dispatching = undefined;
    if (own) {
      own.action = action;
      this.#repliesByType.set(type, own.replies);
    } else if (replies) {
      this.#requests.push({ replies, action, at: now() });
    } else {
      this.unclaimed$.next(action);
    }
  }

  #forgetOld(): void {
    if (!this.replied$.observed)
      this.#requests = this.#requests.filter(({ at }) => now() - at < MEMORY_MS);
  }
}
