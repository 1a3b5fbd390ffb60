import { firstValueFrom, map, Observable } from 'rxjs';
import { ErrorCode, TesseronError, transportClosed } from '../../protocol/errors.js';
import type { ProgressUpdate } from '../../protocol/host-shapes.js';
import { withoutUndefined } from '../../protocol/json-values.js';
import { messageOf } from '../../protocol/message-of.js';
import { attempt, contained } from '../../util/operators/contain.js';
import { ignoreRejection } from '../../util/ignore-rejection.js';
import { confirm$, elicit$, elicitAs$ } from '../questions/elicitation.js';
import { sample$, sampleAs$ } from '../questions/sampling.js';
import type { RunSettings } from '../running/result.js';
import type { ActionContext } from './action-context.js';
import { cancel } from '../call/call.js';
import { saveCheckpoint$ } from './checkpoints.js';
import { toSendable } from '../call/failures.js';
import { isOpen, PLATFORM_REQUEST, type Cancellation, type OpenCall } from '../call/open-call.js';
import type { Task, TaskSettings } from './task.js';

const CALL = Symbol.for('tesseron-rx.call');

interface OfCall {
  /** A function, which a Proxy around the context passes on unwrapped. */
  readonly [CALL]: () => OpenCall;
}

/** For an adapter that subscribes to a handler's result itself: who must hear of its Promises. */
export const promiseListenerOf = (ctx: unknown): RunSettings['onPromise'] =>
  (ctx as Partial<OfCall> | undefined)?.[CALL]?.().onPromise;

/** Whether the context is that of a stored task, whose caller has passed the guards already. */
export const isAdmittedTask = (ctx: unknown): boolean =>
  (ctx as Partial<OfCall> | undefined)?.[CALL]?.().task?.isAdmitted === true;

/** For an adapter whose handler has lost its owner: cancels the call as its agent could. */
export const cancelCallOf = (ctx: unknown, error: TesseronError): void =>
  cancel((ctx as OfCall)[CALL](), 'cancelled', error);

export function createTask(call: OpenCall, settings: TaskSettings, saved: unknown): Task {
  const { id = call.report.invocationId, attempt = 1 } = call.task ?? {};
  return {
    id,
    attempt,
    saved,
    save$: (value) => ask$(call, () => saveCheckpoint$(call, settings, value)),
    save: (value) => ask(call, () => saveCheckpoint$(call, settings, value)),
  };
}

// One getter serves all contexts. It is enumerable, so that a spread reads it.
const SIGNAL: PropertyDescriptor = {
  enumerable: true,
  get(this: OfCall): AbortSignal {
    const call = this[CALL]();
    call.abortController ??= new AbortController();
    if (call.cancellation$.value) call.abortController.abort(call.cancellation$.value.error);
    return call.abortController.signal;
  },
};

/** A handler's second argument. Every member is its own, so `{ ...ctx }` has them all. */
export function createContext(call: OpenCall): ActionContext {
  const { report, settings, caller } = call;
  const { agent, capabilities } = caller;
  const callOf = (): OpenCall => call;
  const ctx: Omit<ActionContext, 'signal'> & OfCall & Record<symbol, unknown> = {
    actionName: report.actionName,
    invocationId: report.invocationId,
    agent,
    agentCapabilities: settings.dialogs.canAsk(settings.principal)
      ? { ...capabilities, elicitation: true }
      : capabilities,
    origin: settings.info.origin,
    route: call.route,
    principal: settings.principal,
    cancellation$: contained(toReason(call.cancellation$), settings.onError),
    cancelled: call.cancellation$.value !== undefined,

    progress: (update) => progress(call, update),
    trackProgress: (toUpdate) =>
      map((value, index) => {
        progress(call, toUpdate(value, index));
        return value;
      }),
    log: (message, options) =>
      whileOpen(call, () => {
        const meta = toSendable(options?.meta, "a log's meta", report.actionName, settings);
        const level = options?.level ?? 'info';
        report.log(withoutUndefined({ level, message: messageOf(message), meta }));
      }),

    sample$: (...args) => ask$(call, () => sample$(call, ...args)),
    sampleAs$: (...args) => ask$(call, () => sampleAs$(call, ...args)),
    confirm$: (...args) => ask$(call, () => confirm$(call, ...args)),
    elicit$: (...args) => ask$(call, () => elicit$(call, ...args)),
    elicitAs$: (...args) => ask$(call, () => elicitAs$(call, ...args)),

    sample: (...args) => ask(call, () => sample$(call, ...args)),
    sampleAs: (...args) => ask(call, () => sampleAs$(call, ...args)),
    confirm: (...args) => ask(call, () => confirm$(call, ...args)),
    elicit: (...args) => ask(call, () => elicit$(call, ...args)),
    elicitAs: (...args) => ask(call, () => elicitAs$(call, ...args)),
    [CALL]: callOf,
    [PLATFORM_REQUEST]: settings.platformRequest,
  };
  call.context = ctx;
  return Object.defineProperty(ctx, 'signal', SIGNAL) as typeof ctx & ActionContext;
}

const toReason = map(({ reason }: Cancellation) => reason);

function whileOpen(call: OpenCall, report: () => void): void {
  if (isOpen(call)) attempt(report, call.settings.onError);
}

function progress(call: OpenCall, update: ProgressUpdate | undefined): void {
  whileOpen(call, () => {
    const { message, percent, data } = update ?? {};
    const json = toSendable(
      data,
      "a progress report's data",
      call.report.actionName,
      call.settings,
    );
    // A handler in JavaScript may give any value for a message, as it may to `log`.
    const text = message === undefined || message === null ? undefined : messageOf(message);
    call.report.progress({ message: text, percent, data: json });
  });
}

/** A question lasts as long as its call, and then fails with the error that ended it. */
function ask$<T>(call: OpenCall, question$: () => Observable<T>): Observable<T> {
  const asked$ = new Observable<T>((subscriber) => {
    const fail = (): void => subscriber.error(endingError(call));
    // Failing at once while the call is ending would make `retry()` loop for ever.
    if (!isOpen(call)) return call.work.add(fail);
    subscriber.add(call.cancellation$.listen({ next: fail, complete: fail }));
    return question$().subscribe(subscriber);
  });
  // Without a `then`, `await ctx.confirm$(…)` would give the Observable, which is always truthy.
  const then: Promise<T>['then'] = (...callbacks) => firstValueFrom(asked$).then(...callbacks);
  return Object.assign(contained(asked$, call.settings.onError), { then });
}

/** A question may fail before its Promise is awaited, or with nobody awaiting it. */
const ask = <T>(call: OpenCall, question$: () => Observable<T>): Promise<T> =>
  ignoreRejection(firstValueFrom(ask$(call, question$)));

function endingError({ cancellation$, caller, report }: OpenCall): TesseronError {
  const { reason, error } = cancellation$.value ?? {};
  if (caller.closed$?.ended && reason !== 'closed') return transportClosed();
  return (
    error ?? new TesseronError(ErrorCode.Cancelled, `${report.actionName} has already answered`)
  );
}
