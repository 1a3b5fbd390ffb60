import { identity, Observable, race, type Subscriber } from 'rxjs';
import type { TesseronError } from '../protocol/errors.js';
import { requestFrame, type Frame } from '../protocol/frames.js';
import type { Params, RequestMethod, Result, Shapes } from '../protocol/methods.js';
import { describeMismatch } from '../protocol/shapes.js';
import { UnreadableAnswer, type Response } from './classify.js';
import type { OnceSubject } from '../util/once-subject.js';

/** The requests that this end has sent and that await their answer. */
export interface PendingRequests {
  /** Cold: each subscription asks once. `read` does the work of a `map`, which would cost each open request 600 bytes. */
  readonly request$: <M extends RequestMethod, T = Result<M>>(
    method: M,
    params: Params<M>,
    read?: (result: Result<M>) => T,
  ) => Observable<T>;
  /** Whether this end ever used the id. An answer may come after its request was withdrawn. */
  readonly wasAsked: (id: unknown) => boolean;
  readonly settle: (response: Response) => void;
}

export function pendingRequests(
  send: (frame: Frame) => void,
  transportClosed$: OnceSubject<TesseronError>,
  results: Shapes,
): PendingRequests {
  const byId = new Map<
    unknown,
    [Subscriber<unknown>, RequestMethod, read: (result: never) => unknown]
  >();
  const failOnClose$ = transportClosed$.asFailure();
  let lastId = 0;
  return {
    request$: (method, params, read) =>
      race(
        // It goes first and replays, so nothing is sent on a closed transport.
        failOnClose$,
        new Observable<never>((subscriber) => {
          const id = ++lastId;
          byId.set(id, [subscriber, method, read ?? identity]);
          subscriber.add(() => byId.delete(id));
          send(requestFrame(id, method, params));
        }),
      ),
    wasAsked: (id) => typeof id === 'number' && id >= 1 && id <= lastId,
    settle({ id, result, error }) {
      const pending = byId.get(id);
      if (!pending) return;
      const [subscriber, method, read] = pending;
      if (error) return subscriber.error(error);
      const parsed = results[method]!.safeParse(result);
      if (parsed.error)
        return subscriber.error(new UnreadableAnswer(describeMismatch(parsed.error)));
      subscriber.next(read(parsed.data as never));
      subscriber.complete();
    },
  };
}
