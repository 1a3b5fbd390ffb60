import { firstValueFrom, map, Observable } from 'rxjs';
import { ErrorCode, TesseronError, transportClosed } from '../../protocol/errors.js';
import type { ProgressUpdate } from '../../protocol/host-shapes.js';
import { withoutUndefined } from '../../protocol/json-values.js';
import { messageOf } from '../../protocol/message-of.js';
import { attempt, contained } from '../../util/contain.js';
import { ignoreRejection } from '../../util/ignore-rejection.js';
import { confirm$, elicit$, elicitAs$ } from '../questions/elicitation.js';
import { sample$, sampleAs$ } from '../questions/sampling.js';
import type { ActionContext } from './action-context.js';
import { toJsonValue } from './json-value.js';
import { isOpen, type Cancellation, type OpenCall } from './open-call.js';

const CALL = Symbol('call');

interface OfCall {
  /** A function, which a Proxy around the context passes on unwrapped. */
  readonly [CALL]: () => OpenCall;
}

// Each getter serves all contexts, and is enumerable, so that a spread reads it.
const CANCELLED: PropertyDescriptor = {
  enumerable: true,
  get(this: OfCall): boolean {
    return this[CALL]().cancellation$.value !== undefined;
  },
};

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
  const ctx: Omit<ActionContext, 'cancelled' | 'signal'> & OfCall = {
    actionName: report.actionName,
    invocationId: report.invocationId,
    agent,
    agentCapabilities: settings.dialogs.isAnyLive
      ? { ...capabilities, elicitation: true }
      : capabilities,
    origin: settings.info.origin,
    route: call.route,
    principal: settings.principal,
    cancellation$: contained(call.cancellation$.pipe(toReason), settings.onError),

    progress: (update) => progress(call, update),
    trackProgress: (toUpdate) =>
      map((value, index) => {
        progress(call, toUpdate(value, index));
        return value;
      }),
    log: (message, options) =>
      whileOpen(call, () => {
        const meta = toJsonValue(options?.meta, "a log's meta", settings.nesting);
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
  };
  Object.defineProperty(ctx, 'cancelled', CANCELLED);
  return Object.defineProperty(ctx, 'signal', SIGNAL) as typeof ctx & ActionContext;
}

const toReason = map(({ reason }: Cancellation) => reason);

function whileOpen(call: OpenCall, report: () => void): void {
  if (isOpen(call)) attempt(report, call.settings.onError);
}

function progress(call: OpenCall, update: ProgressUpdate | undefined): void {
  whileOpen(call, () => {
    const { message, percent, data } = update ?? {};
    const json = toJsonValue(data, "a progress report's data", call.settings.nesting);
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
  return contained(asked$, call.settings.onError);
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
