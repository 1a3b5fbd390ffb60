import { noop, Observable, race, type Subscriber } from 'rxjs';
import { UnreadableAnswer, type TesseronError } from '../protocol/errors.js';
import { requestFrame, type Frame } from '../protocol/frames.js';
import { describeMismatch } from '../protocol/shapes.js';
import type { Params, RequestMethod, Result, Shapes } from '../tesseron/methods.js';
import type { OnceSubject } from '../util/once-subject.js';
import type { Response } from './classify.js';

/** The requests that this end has sent and that await their answer. */
export interface PendingRequests {
  /** Cold: each subscription asks once. */
  readonly request$: <M extends RequestMethod>(
    method: M,
    params: Params<M>,
  ) => Observable<Result<M>>;
  /** Whether this end ever used the id. An answer may come after its request was withdrawn. */
  readonly wasAsked: (id: unknown) => boolean;
  readonly settle: (response: Response) => void;
}

export function pendingRequests(
  send: (frame: Frame) => void,
  transportClosed$: OnceSubject<TesseronError>,
  results: Shapes,
): PendingRequests {
  const byId = new Map<unknown, { subscriber: Subscriber<unknown>; method: RequestMethod }>();
  const failOnClose$ = new Observable<never>((subscriber) =>
    transportClosed$.listen({ next: (error) => subscriber.error(error), complete: noop }),
  );
  let lastId = 0;
  return {
    request$: (method, params) =>
      race(
        // It goes first and replays, so nothing is sent on a closed transport.
        failOnClose$,
        new Observable<never>((subscriber) => {
          const id = ++lastId;
          byId.set(id, { subscriber, method });
          subscriber.add(() => byId.delete(id));
          send(requestFrame(id, method, params));
        }),
      ),
    wasAsked: (id) => typeof id === 'number' && id >= 1 && id <= lastId,
    settle({ id, result, error }) {
      const pending = byId.get(id);
      if (!pending) return;
      const { subscriber, method } = pending;
      if (error) return subscriber.error(error);
      const parsed = results[method]!.safeParse(result);
      if (parsed.error)
        return subscriber.error(new UnreadableAnswer(describeMismatch(parsed.error)));
      subscriber.next(parsed.data);
      subscriber.complete();
    },
  };
}
