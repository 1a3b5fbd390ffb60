import { catchError, map, of, type MonoTypeOperatorFunction, type Observable } from 'rxjs';
import { isAnswer, toTesseronError } from '../../protocol/errors.js';
import type { ActionDescriptor } from '../../protocol/host-shapes.js';
import { withoutUndefined } from '../../protocol/json-values.js';
import { EXACT, type CallToolResult } from '../../tools/mcp-shapes.js';
import { jsonBytes, MAX_RESULT_BYTES, tooLarge } from '../../tools/results/message-size.js';
import type { Cutting } from '../../tools/results/pages.js';
import {
  toOwnResult,
  toPublishedResult,
  toToolError,
  toToolResult,
} from '../../tools/results/tool-result.js';
import { errorBodyOf, errorOf, McpError } from '../errors.js';
import type { Outcome } from '../held/task-records.js';
import type { Requester } from '../requester.js';
import { resultStep, type Step } from '../steps.js';
import { demandCapability, hasHttpStatus } from './call.js';

/** The app's own output or error, for `mcpClient`. No model reads it, so nothing is cut. */
function toExactResult(outcome: Outcome): CallToolResult {
  const bytes = jsonBytes(outcome);
  if (bytes > MAX_RESULT_BYTES)
    return toExactResult({ error: errorBodyOf(toTesseronError(tooLarge('The result', bytes))) });
  const copy = JSON.parse(JSON.stringify(outcome)) as Outcome;
  if ('error' in copy) return { content: [], isError: true, _meta: { [EXACT.error]: copy.error } };
  const { output = null, isToolResult, notes } = copy;
  return {
    content: [],
    _meta: withoutUndefined({
      [EXACT.output]: output,
      [EXACT.isToolResult]: isToolResult,
      [EXACT.notes]: notes,
    }),
  };
}

/** A call's outcome as this client is shown it. `action` is undefined for a built-in tool. */
export function toolResult$(
  outcome: Outcome,
  { server, owner, isExact }: Requester,
  action?: ActionDescriptor,
  resultId?: string,
): Observable<CallToolResult> {
  if (isExact) return of(toExactResult(outcome));
  const present = (cut: Cutting): CallToolResult => {
    const options = { cut, notes: outcome.notes, inputSchema: action?.inputSchema };
    if ('error' in outcome) return toToolError(errorOf(outcome.error), options);
    if (outcome.isToolResult) return toOwnResult(outcome.output, options);
    return action?.publishOutput
      ? toPublishedResult(outcome.output, action.outputSchema, options)
      : toToolResult(outcome.output, options);
  };
  return server.cutResults.cutting$(owner, present, resultId);
}

/** The last step of a tool's call. */
export function outcomeStep$(
  outcome: Outcome,
  requester: Requester,
  action?: ActionDescriptor,
): Observable<Step> {
  if ('error' in outcome) demandCapability(requester, outcome.error);
  return toolResult$(outcome, requester, action).pipe(map(resultStep));
}

/** Makes a tool's error, which the model reads, of whatever is no error of the protocol. */
export const asToolErrors = (
  requester: Requester,
  action?: ActionDescriptor,
): MonoTypeOperatorFunction<Step> =>
  catchError((error: unknown) => {
    if (error instanceof McpError || hasHttpStatus(error)) throw error;
    if (isAnswer(error) || requester.isExact)
      return outcomeStep$({ error: errorBodyOf(toTesseronError(error)) }, requester, action);
    return of(resultStep(toToolError(error)));
  });
