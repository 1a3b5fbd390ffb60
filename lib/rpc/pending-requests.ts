import { Observable, race, type Subscriber } from 'rxjs';
import type * as z from 'zod/mini';
import type { TesseronError } from '../protocol/errors.js';
import { requestFrame, type Frame } from '../protocol/frames.js';
import { methods, type Params, type RequestMethod, type Result } from '../protocol/methods.js';
import { describeMismatch } from '../protocol/shapes.js';
import { UnreadableAnswer, type Response } from './classify.js';
import type { OnceSubject } from './once-subject.js';

/** The requests that this end has sent and that await their answer. */
export class PendingRequests {
  readonly #byId = new Map<
    unknown,
    { subscriber: Subscriber<unknown>; shape: z.ZodMiniType; read: (result: never) => unknown }
  >();
  readonly #send: (frame: Frame) => void;
  readonly #failOnClose$: Observable<never>;
  #lastId = 0;

  constructor(send: (frame: Frame) => void, transportClosed$: OnceSubject<TesseronError>) {
    this.#send = send;
    this.#failOnClose$ = transportClosed$.asFailure();
  }

  /** Whether this end ever used the id. An answer may come after its request was withdrawn. */
  readonly wasAsked = (id: unknown): boolean => typeof id === 'number' && id >= 1 && id <= this.#lastId;

  request$<M extends RequestMethod, T>(method: M, params: Params<M>, read: (result: Result<M>) => T): Observable<T> {
    const answer$ = new Observable<T>((subscriber) => {
      const id = ++this.#lastId;
      this.#byId.set(id, { subscriber, shape: methods[method].result, read });
      subscriber.add(() => this.#byId.delete(id));
      this.#send(requestFrame(id, method, params));
    });
    // transportClosed$ goes first and replays, so nothing is sent on a closed transport.
    return race(this.#failOnClose$, answer$);
  }

  settle({ id, result, error }: Response): void {
    const pending = this.#byId.get(id);
    if (!pending) return;
    const { subscriber, shape, read } = pending;
    if (error) return subscriber.error(error);
    const parsed = shape.safeParse(result);
    if (!parsed.success) return subscriber.error(new UnreadableAnswer(describeMismatch(parsed.error)));
    subscriber.next(read(parsed.data as never));
    subscriber.complete();
  }
}
