import { map, Observable, take, type Subscription } from 'rxjs';
import {
  toTesseronError,
  transportClosed,
  UnreadableAnswer,
  type OnError,
  type TesseronError,
} from '../protocol/errors.js';
import {
  errorFrame,
  notificationFrame,
  requestFrame,
  resultFrame,
  type Frame,
  type FrameId,
} from '../protocol/frames.js';
import type { Limits } from '../protocol/limits.js';
import { describeMismatch } from '../protocol/shapes.js';
import { classify, type Call, type RpcResponse } from '../rpc/classify.js';
import { PendingRequests } from '../rpc/pending-requests.js';
import type { NotificationMethod, Params, Shapes } from '../tesseron/methods.js';
import { attempt } from '../util/operators/contain.js';
import { drainQueue, type DrainQueue } from '../util/drain-queue.js';
import { OnceSubject } from '../util/operators/once-subject.js';
import type { RequestMethod, Result } from './methods.js';

/** One connection, over any transport. */
export interface Link {
  /** Parsed frames. Its end is the transport closing, and unsubscribing closes the transport. */
  readonly inbound$: Observable<unknown>;
  /** Throws, and sends nothing, if the frame cannot travel. */
  send(frame: Frame): void;
}

/** One end of a JSON-RPC connection. The host, the agent and the bridge all speak through it. */
export interface Peer extends Pick<DrainQueue, 'atomically'> {
  readonly limits: Limits;
  readonly onError: OnError;
  readonly transportClosed$: OnceSubject<TesseronError>;
  /** The other end's requests and notifications. Subscribe once: that subscription owns the connection. */
  readonly calls$: Observable<Call>;
  /** Cold: each subscription asks once. */
  readonly request$: <M extends RequestMethod>(
    method: M,
    params: Params<M>,
  ) => Observable<Result<M>>;
  /** Never throws. An answer that cannot travel is replaced by an error, and the rest dropped. */
  readonly deliver: (frame: Frame) => void;
  notify<M extends NotificationMethod>(method: M, params: Params<M>): void;
  readonly respond: (id: FrameId, result: unknown) => void;
  /** Answers with an error. A notification has no id, so its error goes to `onError`. */
  readonly refuse: (id: FrameId | undefined, thrown: unknown) => void;
  /** Answers with the first value of `result$`, or with its error. */
  answer(id: FrameId, result$: Observable<unknown>): Subscription;
}

/** `results` are the shapes of the other end's answers. */
export function createPeer(
  link: Link,
  { results }: { results: Shapes },
  limits: Limits,
  onError: OnError,
): Peer {
  const transportClosed$ = new OnceSubject<TesseronError>();
  const { enqueue, atomically } = drainQueue();
  const requests = new PendingRequests<RpcResponse>(transportClosed$);
  const { wasAsked } = requests;

  function send(frame: Frame): void {
    if (!transportClosed$.ended) atomically(() => link.send(frame));
  }

  function deliver(frame: Frame): void {
    try {
      send(frame);
    } catch (error) {
      if ('method' in frame) onError(error);
      else attempt(() => send(errorFrame(frame.id, toTesseronError(error))), onError);
    }
  }

  const respond = (id: FrameId, result: unknown): void => deliver(resultFrame(id, result));

  function refuse(id: FrameId | undefined, thrown: unknown): void {
    if (id === undefined) onError(toTesseronError(thrown));
    else deliver(errorFrame(id, toTesseronError(thrown)));
  }

  function resultOf<M extends RequestMethod>(method: M, { result, error }: RpcResponse): Result<M> {
    if (error) throw error;
    const parsed = results[method]!.safeParse(result);
    if (parsed.error) throw new UnreadableAnswer(describeMismatch(parsed.error));
    return parsed.data as Result<M>;
  }

  const calls$ = new Observable<Call>((subscriber) => {
    const receive = (frame: unknown): void => {
      const message = classify(frame, limits.nesting, wasAsked);
      if (message.kind === 'call') subscriber.next(message);
      else if (message.kind === 'invalid') refuse(message.id, message.error);
      else if (wasAsked(message.id)) requests.settle(message.id, message);
      else onError(new Error('Ignored an answer to no request', { cause: message.error }));
    };
    const close = (): void => {
      // Before anything completes, or a pending request would end empty instead of failing.
      transportClosed$.next(transportClosed());
      subscriber.complete();
    };
    subscriber.add(close);
    return link.inbound$.subscribe({
      next: (frame) => enqueue(() => receive(frame)),
      error: (error: unknown) => {
        onError(error);
        enqueue(close);
      },
      complete: () => enqueue(close),
    });
  });

  return {
    limits,
    onError,
    transportClosed$,
    calls$,
    atomically,
    request$: (method, params) =>
      requests
        .request$((id) => send(requestFrame(id, method, params)))
        .pipe(map((response) => resultOf(method, response))),
    deliver,
    respond,
    refuse,
    notify: (method, params) => deliver(notificationFrame(method, params)),
    answer: (id, result$) =>
      result$.pipe(take(1)).subscribe({
        next: (result) => respond(id, result),
        error: (error: unknown) => refuse(id, error),
      }),
  };
}
