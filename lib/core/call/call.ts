import { noop, Observable, Subscription, type Observer } from 'rxjs';
import {
  cancelledByAgent,
  ErrorCode,
  isAnswer,
  TesseronError,
  transportClosed,
} from '../../protocol/errors.js';
import { orNull } from '../../protocol/json-values.js';
import { DEFAULT_TIMEOUT_MS } from '../../protocol/shapes.js';
import { after } from '../../util/deadline.js';
import { OnceSubject } from '../../util/once-subject.js';
import { feed } from '../../util/result.js';
import { CallReport } from './call-report.js';
import type { Caller, CallRequest } from './caller.js';
import type { CallEvent, CancellationReason, Settlement } from './events.js';
import { toFailure } from './failures.js';
import { newInvocationId } from './ids.js';
import { toJsonValue } from './json-value.js';
import { LastValue } from './last-value.js';
import { isOpen, type HandleSettings, type OpenCall } from './open-call.js';

/** What a call runs: an action, or a prompt. */
export interface Callable {
  readonly timeoutMs?: number | undefined;
  /** Gives any kind of result, or throws. */
  readonly perform: (call: OpenCall, input: unknown) => unknown;
  /** Hears each event after the caller has, and also once the caller has left. */
  readonly announce?: (event: CallEvent) => void;
}

/** One call as a stream of events. Every way in runs its calls through here. */
export function call$(
  find: (name: string) => Callable,
  request: CallRequest,
  caller: Caller,
  settings: HandleSettings,
): Observable<CallEvent> {
  return new Observable((subscriber) => {
    const { name, invocationId = newInvocationId(), route, cancel$ } = request;
    const { timeoutMs = DEFAULT_TIMEOUT_MS, perform, announce } = find(name);
    const report = new CallReport(name, invocationId, (event) => {
      subscriber.next(event);
      if (event.type === 'settled') subscriber.complete();
      announce?.(event);
    });
    const cancellation$: OpenCall['cancellation$'] = new OnceSubject();
    const work = new Subscription();
    const call: OpenCall = {
      settings,
      caller,
      route,
      report,
      timeoutMs,
      cancellation$,
      work,
      hasEmitted: false,
    };

    // The runtime hears the subject first, so a handler cannot turn its cancellation into a
    // success. Its questions and its own subscribers come next, and the teardown last.
    cancellation$.listen({
      next({ reason, error }) {
        report.settled({ outcome: reason, error });
        call.abortController?.abort(error);
      },
      complete: () => work.unsubscribe(),
    });

    const input = request.input ?? {};
    report.started(input, caller.agent);
    work.add(caller.closed$?.listen({ next: () => cancel(call, 'closed'), complete: noop }));
    subscriber.add(() => cancel(call, 'cancelled'));
    start(call, perform, input);

    // Most calls have answered by now, and need no timer.
    if (report.isSettled) return;
    work.add(cancel$?.subscribe(() => cancel(call, 'cancelled')));
    work.add(after(Math.max(0, timeoutMs - report.elapsedMs), () => cancel(call, 'timeout')));
  });
}

function start(call: OpenCall, perform: Callable['perform'], input: unknown): void {
  if (!isOpen(call)) return;
  const outcome = new LastValue(call, outcomeOf(call));
  feed(() => perform(call, input), outcome, call.work, call.settings);
}

const outcomeOf = (call: OpenCall): Observer<unknown> => ({
  next: (output) => succeed(call, output),
  error: (thrown: unknown) => fail(call, thrown),
  complete: noop,
});

function succeed(call: OpenCall, result: unknown): void {
  let output;
  try {
    output = toJsonValue(orNull(result), 'the output', call.settings.nesting);
    call.caller.assertDeliverable?.(output);
  } catch (error) {
    return fail(call, error);
  }
  answer(call, { outcome: 'succeeded', output });
}

function fail(call: OpenCall, thrown: unknown): void {
  if (!isOpen(call)) return;
  const error = toFailure(thrown, call.report.actionName, call.settings);
  answer(call, { outcome: 'failed', error, thrown });
}

function answer(call: OpenCall, settlement: Settlement & { thrown?: unknown }): void {
  if (!isOpen(call)) return;
  end(call, () => {
    call.report.settled(settlement);
    call.cancellation$.complete();
  });
}

/** Cuts a call short. Once its way in has closed, that is the reason, whatever came first. */
export function cancel(call: OpenCall, reason: CancellationReason, error?: TesseronError): void {
  if (call.report.isSettled) return;
  const cancellation = call.caller.closed$?.ended
    ? { reason: 'closed' as const, error: closingError(call) }
    : { reason, error: error ?? (reason === 'timeout' ? timedOut(call) : cancelledByAgent()) };
  end(call, () => call.cancellation$.next(cancellation));
}

const end = ({ caller }: OpenCall, steps: () => void): void =>
  caller.atomically ? caller.atomically(steps) : steps();

function closingError({ caller }: OpenCall): TesseronError {
  const cause = caller.closed$?.value;
  return isAnswer(cause) ? cause : transportClosed();
}

function timedOut({ report, timeoutMs, hasEmitted }: OpenCall): TesseronError {
  const hint =
    (report.isAwaiting('elicit') && ': the user had not answered; timeoutMs sets the wait') ||
    (report.isAwaiting('sample') && ': the model had not answered; timeoutMs sets the wait') ||
    (hasEmitted && ': its Observable emitted but never completed; try take(1)') ||
    '';
  const message = `${report.actionName} timed out after ${timeoutMs} ms${hint}`;
  return new TesseronError(ErrorCode.Timeout, message);
}
