import { mergeWith, noop, Observable, Subject, tap, using, type Subscription } from 'rxjs';
import { asItCame, CallReport } from '../../core/call/call-report.js';
import type { Caller, CallRequest, ElicitAnswer } from '../../core/call/caller.js';
import type { CallEvent, CancellationReason } from '../../core/call/events.js';
import { newInvocationId } from '../../core/call/ids.js';
import {
  cannotElicit,
  cannotSample,
  ErrorCode,
  TesseronError,
  tooLate,
  toTesseronError,
  transportClosed,
} from '../../protocol/errors.js';
import { assertForm } from '../../protocol/form-rules.js';
import { Countdown } from '../../util/operators/deadline.js';
import type { KeyedSubject } from '../../util/operators/keyed-subject.js';
import type { CallOf } from '../accept-calls.js';
import type { Peer } from '../peer.js';

export type InvocationFrame = CallOf<
  'actions/progress' | 'actions/consent' | 'log' | 'sampling/request' | 'elicitation/request'
>;

const CANCELLATIONS = new Map<number, CancellationReason>([
  [ErrorCode.Cancelled, 'cancelled'],
  [ErrorCode.Timeout, 'timeout'],
  [ErrorCode.TransportClosed, 'closed'],
]);

/**
 * One call of a remote app, as the events of a local one. `cancel$` asks the host, and leaves the
 * answer to it; unsubscribing cancels without waiting. A silent host gets `deadlineMs`, not
 * counting waits for the user.
 */
export function remoteInvocation$(
  peer: Peer,
  frames: KeyedSubject<InvocationFrame>,
  request: CallRequest & { deadlineMs: number },
  caller: Caller,
): Observable<CallEvent> {
  return new Observable((subscriber) => {
    const {
      name,
      invocationId = newInvocationId(),
      route,
      opensUrls,
      cancel$,
      deadlineMs,
    } = request;
    const input = request.input ?? {};
    const report = new CallReport(name, invocationId, (event) => {
      subscriber.next(event);
      if (event.type === 'settled') subscriber.complete();
    });
    const fail = (thrown: unknown): void => {
      const error = toTesseronError(thrown);
      report.settled({ outcome: CANCELLATIONS.get(error.code) ?? 'failed', error });
    };
    const cancel = (): void => peer.notify('actions/cancel', { invocationId });
    const withdrawn$ = new Subject<never>();
    const countdown = new Countdown(deadlineMs);
    const pauses: Subscription[] = [];
    let isAnswered = false;

    report.started(input, caller.agent);
    subscriber.add(caller.closed$?.listen({ next: () => fail(transportClosed()), complete: noop }));
    if (subscriber.closed) return;
    subscriber.add(
      frames.of$(invocationId).subscribe((frame) => {
        // The host may ask in a dialog of its own, which no other frame shows.
        if (frame.method === 'actions/consent' && frame.params.state === 'asking')
          pauses.push(countdown.pause());
        if (frame.method === 'actions/consent' && frame.params.state === 'asked')
          pauses.pop()?.unsubscribe();
        const answer$ = receive(frame, report, caller, countdown);
        if (answer$) peer.answer(frame.id ?? null, withdrawn$.pipe(mergeWith(answer$)));
      }),
    );
    subscriber.add(() => {
      if (!isAnswered) cancel();
      if (withdrawn$.observed)
        withdrawn$.error(new TesseronError(ErrorCode.Cancelled, 'The invocation has ended'));
    });
    subscriber.add(
      countdown.onExpiry(() => fail(tooLate(`The app did not answer ${name}`)(deadlineMs))),
    );

    const client = route !== undefined && { client: { route } };
    const ours = { followsConsent: true, ...(opensUrls && { opensUrls }) };
    const params = { name, invocationId, input, ...client, ...ours };
    subscriber.add(
      peer.request$('actions/invoke', params).subscribe({
        next({ output = null, isToolResult }) {
          isAnswered = true;
          report.settled({
            outcome: 'succeeded',
            output,
            ...(isToolResult === true && { isToolResult }),
          });
        },
        error(error: unknown) {
          isAnswered = true;
          fail(error);
        },
      }),
    );
    subscriber.add(cancel$?.subscribe(cancel));
  });
}

/** Reports a frame of an open call. For a question, it gives the result to answer with. */
function receive(
  { method, params }: InvocationFrame,
  report: CallReport,
  caller: Caller,
  countdown: Countdown,
): Observable<unknown> | void {
  switch (method) {
    case 'actions/consent':
      return report.consent(params.state);
    case 'actions/progress':
      return report.progress(params);
    case 'log': {
      const { invocationId, ...entry } = params;
      return report.log(entry);
    }
    case 'sampling/request': {
      const ask = (): Observable<unknown> => {
        if (!caller.sample$) throw cannotSample();
        return caller.sample$(params);
      };
      return report.question$('sample', params, ask, {
        ofAnswer: (content) => ({ content: content ?? null }),
      });
    }
    case 'elicitation/request': {
      const ask = (): Observable<ElicitAnswer> => {
        const { schema } = params;
        if (!caller.elicit$) throw cannotElicit();
        assertForm(schema);
        const answer$ = caller.elicit$({ ...params, schema }, 'raw');
        // The hosts of other runtimes send no `actions/consent`.
        return using(
          () => countdown.pause(),
          () =>
            answer$.pipe(tap(({ action }) => action === 'accept' || report.consent('declined'))),
        );
      };
      return report.question$('elicit', params, ask, asItCame);
    }
  }
}
