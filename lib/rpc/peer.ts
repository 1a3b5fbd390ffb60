import { Observable, take, type Subscription } from 'rxjs';
import { toTesseronError, transportClosed, type OnError, type TesseronError } from '../protocol/errors.js';
import { errorFrame, notificationFrame, resultFrame, type Frame, type FrameId } from '../protocol/frames.js';
import type { Limits } from '../protocol/limits.js';
import type { NotificationMethod, Params, RequestMethod, Result } from '../protocol/methods.js';
import { classify, type Call } from './classify.js';
import { DrainQueue } from './drain-queue.js';
import { OnceSubject } from './once-subject.js';
import { PendingRequests } from './pending-requests.js';

/** One connection, over any transport. */
export interface Link {
  /** Parsed frames. Its end is the transport closing, and unsubscribing closes the transport. */
  readonly inbound$: Observable<unknown>;
  /** Throws, and sends nothing, if the frame cannot travel. */
  send(frame: Frame): void;
}

/** One end of a JSON-RPC connection. The host, the agent and the bridge all speak through it. */
export class Peer {
  readonly transportClosed$ = new OnceSubject<TesseronError>();
  readonly queue = new DrainQueue();
  readonly #link: Link;
  readonly #pending = new PendingRequests((frame) => this.#send(frame), this.transportClosed$);

  /** The other end's requests and notifications. Subscribe once: that subscription owns the connection. */
  readonly calls$ = new Observable<Call>((subscriber) => {
    const close = (): void => {
      // Before anything completes, or a pending request would end empty instead of failing.
      this.transportClosed$.next(transportClosed());
      subscriber.complete();
    };
    subscriber.add(close);
    return this.#link.inbound$.subscribe({
      next: (frame) =>
        this.queue.enqueue(() => {
          const call = this.#receive(frame);
          if (call) subscriber.next(call);
        }),
      error: (error: unknown) => {
        this.onError(error);
        this.queue.enqueue(close);
      },
      complete: () => this.queue.enqueue(close),
    });
  });

  constructor(
    link: Link,
    readonly limits: Limits,
    readonly onError: OnError,
  ) {
    this.#link = link;
  }

  /** Cold: each subscription asks once. `read` does the work of a `map`, which would cost each open request 600 bytes. */
  request$<M extends RequestMethod, T = Result<M>>(
    method: M,
    params: Params<M>,
    read?: (result: Result<M>) => T,
  ): Observable<T> {
    return this.#pending.request$(method, params, read ?? ((result) => result as T));
  }

  /** Never throws: a notification that cannot travel is dropped. */
  notify<M extends NotificationMethod>(method: M, params: Params<M>): void {
    this.#sendOrReport(notificationFrame(method, params));
  }

  /** A result that cannot travel is replaced by an error, which is returned. */
  respond(id: FrameId, result: unknown): TesseronError | undefined {
    try {
      this.#send(resultFrame(id, result));
      return undefined;
    } catch (error) {
      return this.refuse(id, error);
    }
  }

  /** Answers with an error, and returns the one that went out. A notification has no id, so its error goes to `onError`. */
  refuse(id: FrameId | undefined, thrown: unknown): TesseronError {
    let error = toTesseronError(thrown);
    if (id === undefined) {
      this.onError(error);
      return error;
    }
    try {
      this.#send(errorFrame(id, error));
    } catch (cause) {
      error = toTesseronError(cause);
      this.#sendOrReport(errorFrame(id, error));
    }
    return error;
  }

  /** Answers with the first value of `result$`, or with its error. */
  answer(id: FrameId, result$: Observable<unknown>): Subscription {
    return result$.pipe(take(1)).subscribe({
      next: (result) => this.respond(id, result),
      error: (error: unknown) => this.refuse(id, error),
    });
  }

  #receive(frame: unknown): Call | undefined {
    const message = classify(frame, this.limits.nesting, this.#pending.wasAsked);
    if (message.kind === 'call') return message;
    if (message.kind === 'invalid') this.refuse(message.id, message.error);
    else if (this.#pending.wasAsked(message.id)) this.#pending.settle(message);
    else this.onError(new Error('Ignored a response that names no request', { cause: message.error }));
    return undefined;
  }

  #send(frame: Frame): void {
    if (!this.transportClosed$.ended) this.queue.atomically(() => this.#link.send(frame));
  }

  #sendOrReport(frame: Frame): void {
    try {
      this.#send(frame);
    } catch (error) {
      this.onError(error);
    }
  }
}
