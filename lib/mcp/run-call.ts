import {
  MissingRequiredClientCapabilityError,
  type InputRequiredResult,
} from '@modelcontextprotocol/server';
import { defer, finalize, merge, NEVER, noop, tap, type Observable } from 'rxjs';
import type { AppHandle } from '../core/app/app-handle.js';
import type { Caller } from '../core/call/caller.js';
import { toOutput, type CallEvent } from '../core/call/events.js';
import { ErrorCode, hasCode, transportClosed } from '../protocol/errors.js';
import { OnceSubject } from '../util/once-subject.js';
import { toMcpLog, type ClientLine } from './client.js';
import { legacyCall } from './legacy-call.js';
import { wantsProgress, withProgress$, type OnProgress } from './progress.js';
import { askModel$, askUser$ } from './questions.js';
import type { ServedRequest } from './served-request.js';

/** Makes one call of an app on the client's behalf, and gives its output. */
export type CallApp = (
  app: AppHandle,
  start: (caller: Caller) => Observable<CallEvent>,
) => Observable<unknown>;

/** Takes up the parked call that a request comes back to, if it comes back to one. */
export function resumeCall<Result>(
  { service, era, request, visitor }: ServedRequest,
  target: string,
  isHidden: () => boolean,
): Promise<Result | InputRequiredResult> | undefined {
  const state = era === 'modern' ? request.mcpReq.requestState<string>() : undefined;
  if (state === undefined) return undefined;
  return service.parked.resume<Result>({ request, visitor, target }, state, isHidden());
}

/** Runs a tool or a prompt, with its reports and questions carried as the client's era has it. */
export function runCall<Result>(
  served: ServedRequest,
  target: string,
  result$: (callApp: CallApp) => Observable<Result>,
): Promise<Result | InputRequiredResult> {
  const { service, era, request, visitor, reportsHandled } = served;
  request.mcpReq.signal.throwIfAborted();
  const run = (line: ClientLine): Observable<Result> =>
    wantsProgress(request)
      ? withProgress$(line, (onProgress) => result$(appCaller(served, line, onProgress)))
      : result$(appCaller(served, line, noop));
  return era === 'modern'
    ? service.parked.start({ request, visitor, target }, run)
    : legacyCall(request, run, reportsHandled);
}

function appCaller(served: ServedRequest, line: ClientLine, onProgress: OnProgress): CallApp {
  const { service, era, visitor } = served;
  // A modern client cancels by closing its connection, and that is heard round by round.
  const dropped$ = (era === 'legacy' && visitor.dropped$) || NEVER;
  return (app, start) =>
    service.invocation$(visitor.owner, () => {
      const closed$ = new OnceSubject<unknown>();
      const closing = merge(service.closed$, dropped$).subscribe(() =>
        closed$.next(transportClosed()),
      );
      return start(callerOf(served, line, closed$)).pipe(
        tap((event) => {
          if (event.type === 'progress') onProgress(event);
          if (event.type !== 'log') return;
          const { level, data } = toMcpLog(event);
          line.withRequest(({ mcpReq }) => void mcpReq.log(level, data, app.info.id).catch(noop));
        }),
        toOutput(),
        finalize(() => closing.unsubscribe()),
      );
    });
}

function callerOf(served: ServedRequest, line: ClientLine, closed$: OnceSubject<unknown>): Caller {
  const { service, era, request, visitor, client } = served;
  // A nested call comes back on its own session, and one principal may run many agents.
  const counted = service.sampling.begin(request.sessionId ?? visitor.owner, era);
  const { sampling, elicitation } = client.capabilities;
  return {
    ...client,
    closed$,
    ...(sampling && {
      sample$: (question) => defer(() => askModel$(line.ask, question).pipe(counted)),
    }),
    ...(elicitation && { elicit$: (question) => defer(() => askUser$(line.ask, question)) }),
  };
}

/** Throws MCP's own error if the call failed for want of something that its client lacks. */
export function demandCapability({ service, era, client }: ServedRequest, error: unknown): void {
  if (era !== 'modern' || !service.settings.demandsCapabilities) return;
  const { sampling, elicitation } = client.capabilities;
  if (!sampling && hasCode(error, ErrorCode.SamplingNotAvailable))
    throw new MissingRequiredClientCapabilityError({ requiredCapabilities: { sampling: {} } });
  if (!elicitation && hasCode(error, ErrorCode.ElicitationNotAvailable))
    throw new MissingRequiredClientCapabilityError({
      requiredCapabilities: { elicitation: { form: {} } },
    });
}
