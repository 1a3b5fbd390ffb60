import { SdkErrorCode, type ServerContext } from '@modelcontextprotocol/server';
import { firstValueFrom, Observable, takeUntil } from 'rxjs';
import { cancelledByAgent, ErrorCode, TesseronError } from '../protocol/errors.js';
import { messageOf } from '../protocol/message-of.js';
import { LONGEST_TIMER_MS } from '../util/deadline.js';
import type { ClientLine, PreparedCall } from './client.js';
import { wantsProgress } from './progress.js';
import { cancelled$ } from './visitor.js';

/** A client's SDK, or else ours, rejects an answer of the wrong shape before we see it. */
function toQuestionError(error: unknown): TesseronError {
  const { code } = error as { code?: unknown };
  const isMisfit = code === ErrorCode.InvalidParams || code === SdkErrorCode.InvalidResult;
  return new TesseronError(
    isMisfit ? ErrorCode.InvalidParams : ErrorCode.InternalError,
    `The agent did not answer: ${messageOf(error)}`,
  );
}

/**
 * Runs a call for a client of the 2025 revisions, which takes requests from the server while its
 * own stays open. The result waits for `reportsHandled`, if there were reports to lose.
 */
export async function legacyCall<Result>(
  request: ServerContext,
  run: PreparedCall<Result>,
  reportsHandled?: () => Promise<void>,
): Promise<Result> {
  let hasReported = false;
  const line: ClientLine = {
    withRequest(report) {
      hasReported = true;
      report(request);
    },
    ask: (question) =>
      new Observable((subscriber) => {
        const withdrawal = new AbortController();
        // The call's own deadline ends a question, not the SDK's 60 s.
        const options = { signal: withdrawal.signal, timeout: LONGEST_TIMER_MS };
        request.mcpReq.send(question, options).then(
          (answer) => {
            subscriber.next(answer);
            subscriber.complete();
          },
          (error) => subscriber.error(toQuestionError(error)),
        );
        return () => withdrawal.abort();
      }),
  };
  const result = await firstValueFrom(run(line).pipe(takeUntil(cancelled$(request))), {
    defaultValue: undefined,
  });
  if (result === undefined) throw cancelledByAgent();
  if (hasReported && wantsProgress(request)) await reportsHandled?.();
  return result;
}
