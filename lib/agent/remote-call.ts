import { defer, map, mergeWith, Observable, Subject, type NextObserver } from 'rxjs';
import { cannotElicit, cannotSample, ErrorCode, TesseronError } from '../protocol/errors.js';
import type { FrameId } from '../protocol/frames.js';
import type { HostMethod, Params, Result } from '../protocol/methods.js';
import type { LogEntry, ProgressUpdate } from '../protocol/host-shapes.js';
import type { CallOf } from '../rpc/accept-calls.js';
import { after } from '../util/deadline.js';
import type { Peer } from '../rpc/peer.js';

export type HostCall = CallOf<HostMethod>;
export type SampleRequest = Params<'sampling/request'>;
export type ElicitRequest = Params<'elicitation/request'>;
export type ElicitAnswer = Result<'elicitation/request'>;

/** The agent's part in one invocation. A question is unsubscribed when its invocation ends. */
export interface Caller {
  readonly route?: string;
  /** Asks the host to cancel, and leaves the answer to it. Unsubscribing cancels without waiting. */
  readonly cancel$?: Observable<unknown>;
  readonly onProgress?: (update: ProgressUpdate) => void;
  readonly onLog?: (entry: LogEntry) => void;
  /** Gives the content. */
  readonly sample$?: (request: SampleRequest) => Observable<unknown>;
  readonly elicit$?: (request: ElicitRequest) => Observable<ElicitAnswer>;
}

export interface CallRequest {
  readonly name: string;
  readonly invocationId: string;
  readonly input: unknown;
  /** How long to wait for a host that has gone silent. */
  readonly deadlineMs: number;
}

/** One invocation as its caller sees it. Emits the output, or fails. While it is open, it is a group of `open`. */
export function remoteCall$(
  peer: Peer,
  open: Map<string, NextObserver<HostCall>>,
  { name, invocationId, input, deadlineMs }: CallRequest,
  caller: Caller,
): Observable<unknown> {
  return new Observable((subscriber) => {
    const cancel = (): void => peer.notify('actions/cancel', { invocationId });
    const withdrawn$ = new Subject<never>();
    const answer = (id: FrameId, ask: () => Observable<unknown>): unknown =>
      peer.answer(id, withdrawn$.pipe(mergeWith(defer(ask))));

    open.set(invocationId, {
      next({ id, method, params }) {
        if (method === 'actions/progress' || method === 'log') {
          const { invocationId, ...report } = params;
          return method === 'log'
            ? caller.onLog?.(report as LogEntry)
            : caller.onProgress?.(report);
        }
        if (method === 'sampling/request') {
          if (!caller.sample$) return peer.refuse(id, cannotSample());
          return answer(id, () =>
            caller.sample$!(params).pipe(map((content) => ({ content: content ?? null }))),
          );
        }
        if (method === 'elicitation/request')
          return caller.elicit$
            ? answer(id, () => caller.elicit$!(params))
            : peer.refuse(id, cannotElicit());
        return undefined;
      },
    });
    subscriber.add(() => {
      // Still open means that the caller gave up before the host answered.
      if (open.delete(invocationId)) cancel();
      if (withdrawn$.observed)
        withdrawn$.error(new TesseronError(ErrorCode.Cancelled, 'The invocation has ended'));
    });
    subscriber.add(
      after(deadlineMs, () =>
        subscriber.error(
          new TesseronError(
            ErrorCode.Timeout,
            `The app did not answer ${name} within ${deadlineMs} ms`,
          ),
        ),
      ),
    );
    subscriber.add(caller.cancel$?.subscribe(cancel));

    const params =
      caller.route === undefined
        ? { name, invocationId, input }
        : { name, invocationId, input, client: { route: caller.route } };
    return peer.request$('actions/invoke', params).subscribe({
      next({ output }) {
        open.delete(invocationId);
        subscriber.next(output ?? null);
        subscriber.complete();
      },
      error(error: unknown) {
        open.delete(invocationId);
        subscriber.error(error);
      },
    });
  });
}
