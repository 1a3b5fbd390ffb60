import {
  SdkErrorCode,
  type CallToolResult,
  type Server,
  type ServerContext,
} from '@modelcontextprotocol/server';
import { firstValueFrom, fromEvent, noop, Observable, takeUntil } from 'rxjs';
import { cancelledByAgent, ErrorCode, messageOf, TesseronError } from '../protocol/errors.js';
import { LONGEST_TIMER_MS } from '../util/deadline.js';
import type { ClientLine, Run } from './client.js';
import { toToolError } from './tool-results.js';

const PING_TIMEOUT_MS = 500;

/** A client's SDK, or else ours, rejects an answer of the wrong shape before the gateway sees it. */
function toQuestionError(error: unknown): TesseronError {
  const { code } = error as { code?: unknown };
  const isMisfit = code === ErrorCode.InvalidParams || code === SdkErrorCode.InvalidResult;
  return new TesseronError(
    isMisfit ? ErrorCode.InvalidParams : ErrorCode.InternalError,
    `The agent did not answer: ${messageOf(error)}`,
  );
}

/** Runs a call for a client of the 2025 revisions, which takes requests from the server while its own stays open. */
export async function legacyCall(
  server: Server,
  request: ServerContext,
  run: Run,
): Promise<CallToolResult> {
  const { mcpReq } = request;
  let hasReported = false;
  const line: ClientLine = {
    withRequest(report) {
      hasReported = true;
      report(request);
    },
    ask: (question) =>
      new Observable((subscriber) => {
        const withdrawal = new AbortController();
        // The invocation's own deadline ends a question, not the SDK's 60 s.
        mcpReq.send(question, { signal: withdrawal.signal, timeout: LONGEST_TIMER_MS }).then(
          (answer) => subscriber.next(answer),
          (error) => subscriber.error(toQuestionError(error)),
        );
        return () => withdrawal.abort();
      }),
  };
  const result = await firstValueFrom(
    run(line).pipe(takeUntil(fromEvent(mcpReq.signal, 'abort'))),
    {
      defaultValue: undefined,
    },
  );
  // Clients handle a result at once and a notification a tick later, so they lose progress that arrives with the result.
  if (result && hasReported && mcpReq._meta?.progressToken !== undefined) {
    await server.request({ method: 'ping' }, { timeout: PING_TIMEOUT_MS }).catch(noop);
  }
  return result ?? toToolError(cancelledByAgent());
}
