import { noop, Observable, Subscription, tap, type MonoTypeOperatorFunction } from 'rxjs';
import {
  cancelledByAgent,
  ErrorCode,
  isAnswer,
  TesseronError,
  transportClosed,
} from '../../protocol/errors.js';
import { orNull, withoutUndefined } from '../../protocol/json-values.js';
import { DEFAULT_TIMEOUT_MS, type JsonSchema } from '../../protocol/shapes.js';
import { withoutForbiddenFields } from '../../schema/values/forbidden-fields.js';
import { Countdown } from '../../util/operators/deadline.js';
import { OnceSubject } from '../../util/operators/once-subject.js';
import { isToolResult, type ToolResult } from '../app/tool-result.js';
import { feed } from '../running/result.js';
import { CallReport } from './call-report.js';
import type { Caller, CallRequest } from './caller.js';
import type { CallEvent, CancellationReason, Settlement } from './events.js';
import { toFailure, toSendable } from './failures.js';
import { newInvocationId } from './ids.js';
import { LastValue } from './last-value.js';
import { isOpen, type HandleSettings, type OpenCall } from './open-call.js';

/** What a call runs: an action, or a prompt. */
export interface Callable {
  readonly timeoutMs?: number | undefined;
  /** What it forbids is left out of the output. */
  readonly outputSchema?: JsonSchema | undefined;
  readonly isOfferedTo: OpenCall['isOfferedTo'];
  /** Gives any kind of result, or throws. */
  readonly perform: (call: OpenCall) => unknown;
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
    const { name, invocationId = newInvocationId(), route, task, opensUrls, cancel$ } = request;
    const callable = find(name);
    const { timeoutMs = DEFAULT_TIMEOUT_MS, isOfferedTo, announce } = callable;
    const deliver = (event: CallEvent): void => {
      subscriber.next(event);
      if (event.type === 'settled') subscriber.complete();
      announce?.(event);
    };
    const report = new CallReport(name, invocationId, deliver, task?.ceiling);
    const cancellation$: OpenCall['cancellation$'] = new OnceSubject();
    const work = new Subscription();
    const call: OpenCall = {
      settings,
      caller,
      input: request.input ?? {},
      route,
      task,
      opensUrls,
      report,
      deadline: new Countdown(timeoutMs, report.startedAt),
      isOfferedTo,
      cancellation$,
      work,
      hasEmitted: false,
      context: undefined,
    };

    // The runtime hears the subject first, so a handler cannot turn its cancellation into a
    // success. Its questions and its own subscribers come next, and the teardown last.
    cancellation$.listen({
      next({ reason, error }) {
        if (call.context) call.context.cancelled = true;
        report.settled({ outcome: reason, error });
        call.abortController?.abort(error);
      },
      complete: () => work.unsubscribe(),
    });

    report.started(call.input, caller.agent);
    work.add(caller.closed$?.listen({ next: () => cancel(call, 'closed'), complete: noop }));
    subscriber.add(() => cancel(call, 'cancelled'));
    start(call, callable);

    // Most calls have answered by now, and need no timer.
    if (report.isSettled) return;
    work.add(cancel$?.subscribe(() => cancel(call, 'cancelled')));
    work.add(call.deadline.onExpiry(() => cancel(call, 'timeout')));
  });
}

function start(call: OpenCall, { perform, outputSchema }: Callable): void {
  if (!isOpen(call)) return;
  const outcome = new LastValue(call, {
    next: (output) => succeed(call, output, outputSchema),
    error: (thrown: unknown) => fail(call, thrown),
    complete: noop,
  });
  feed(() => perform(call), outcome, call.work, call.settings);
}

function succeed(call: OpenCall, result: unknown, schema: JsonSchema | undefined): void {
  let settlement: Settlement & { output: unknown };
  try {
    const json = toSendable(orNull(result), 'the output', call.report.actionName, call.settings);
    settlement = isToolResult(result)
      ? {
          outcome: 'succeeded',
          output: prunedResult(json as ToolResult, schema),
          isToolResult: true,
        }
      : { outcome: 'succeeded', output: withoutForbiddenFields(schema, json) };
    call.caller.assertDeliverable?.(settlement.output);
  } catch (error) {
    return fail(call, error);
  }
  answer(call, settlement);
}

/** An action's output schema describes the `structuredContent` of a result that it makes itself. */
function prunedResult(result: ToolResult, schema: JsonSchema | undefined): object {
  const { content, structuredContent, isError, meta } = result;
  const structure = isError ? structuredContent : withoutForbiddenFields(schema, structuredContent);
  return withoutUndefined({ content, structuredContent: structure, isError, meta });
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

/** Ends a call that has waited, if its action has since been withdrawn or kept from its caller. */
export function endIfNoLongerOffered(call: OpenCall): void {
  if (call.isOfferedTo(call.caller.principal ?? call.settings.principal)) return;
  const message = `${call.report.actionName} is no longer offered, so its call was ended`;
  cancel(call, 'cancelled', new TesseronError(ErrorCode.ActionNotFound, message));
}

/** Makes that check at a question's answer, before the handler gets it. */
export function whileStillOffered<T>(call: OpenCall): MonoTypeOperatorFunction<T> {
  const check = (): void => endIfNoLongerOffered(call);
  return tap<T>({ next: check, error: check });
}

const end = ({ caller }: OpenCall, steps: () => void): void =>
  caller.atomically ? caller.atomically(steps) : steps();

function closingError({ caller }: OpenCall): TesseronError {
  const cause = caller.closed$?.value;
  return isAnswer(cause) ? cause : transportClosed();
}

function timedOut({ report, deadline, hasEmitted, explainWait }: OpenCall): TesseronError {
  const cause =
    (report.isAwaitingModel && 'the model had not answered; timeoutMs sets the wait') ||
    (hasEmitted && 'its Observable emitted but never completed; try take(1)') ||
    explainWait?.();
  const message = `${report.actionName} timed out after ${deadline.ms} ms${cause ? `: ${cause}` : ''}`;
  return new TesseronError(ErrorCode.Timeout, message);
}
