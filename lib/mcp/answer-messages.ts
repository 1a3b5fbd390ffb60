import { defer, identity, Observable, of, pipe, takeUntil, type OperatorFunction } from 'rxjs';
import { ErrorCode } from '../protocol/errors.js';
import { recordOf } from '../protocol/json-values.js';
import type { Invalid } from '../rpc/classify.js';
import { demultiplex } from '../rpc/demultiplex.js';
import { EXACT } from '../tools/mcp-shapes.js';
import { divert } from '../util/operators/divert.js';
import { era2025 } from './2025/era.js';
import { era2026 } from './2026/era.js';
import { errorBodyOf, McpError, mcpErrorFrame, quoted, toMcpError } from './errors.js';
import {
  awaitsAnswer,
  cancelledId,
  idIsOpen,
  isModernCall,
  type McpMessage,
  type McpRequest,
  type Outgoing,
} from './messages.js';
import type { Connection } from './requester.js';

/**
 * The MCP server proper: from a client's messages to what the server says. Requests are
 * demultiplexed by their id, so a cancel reaches its request's group. Every transport runs this.
 */
export function answerMessages(connection: Connection): OperatorFunction<McpMessage, Outgoing> {
  return pipe(
    divert(
      (message: McpMessage) => message.kind === 'response',
      (answer) => connection.questions.settle(answer.id, answer),
    ),
    demultiplex({
      keyOf: (message) =>
        message.kind === 'call' ? (message.id ?? cancelledId(message)) : message,
      opens: (message): message is McpRequest | Invalid => awaitsAnswer(message),
      limit: Infinity,
      refusal: (message) => failure(message, idIsOpen()),
      open: (message, cancel$) => {
        if (message.kind === 'invalid') return of(failure(message, toInvalidRequest(message)));
        const outgoing$ = answer$(message, cancel$, connection);
        return connection.observe?.(message, connection, outgoing$) ?? outgoing$;
      },
      project: identity,
    }),
  );
}

export const toInvalidRequest = ({ error }: Invalid): McpError =>
  new McpError(error.code, error.message, { status: 400 });

function answer$(
  request: McpRequest,
  cancel$: Observable<unknown>,
  connection: Connection,
): Observable<Outgoing> {
  const frames$ = defer(() => {
    const era = isModernCall(request) ? era2026 : era2025;
    const requester = era.requesterOf(request, connection);
    const method = era.methodFor(requester);
    const steps$ = defer(() => {
      if (!method) throw methodNotFound(request);
      return method(request.params, requester);
    });
    // The era hears of a cancel as the end of the steps, and then withdraws their open questions.
    return era.toFrames(requester)(steps$.pipe(takeUntil(cancel$)));
  });
  return new Observable((subscriber) => {
    // A client that reacts at once must find the id free again.
    const { atomically = (steps) => steps() } = connection;
    const end = (last: Outgoing): void =>
      atomically(() => {
        subscriber.next(last);
        subscriber.complete();
      });
    return frames$.subscribe({
      next: (frame) =>
        'method' in frame ? subscriber.next({ frame }) : end({ frame, ends: request }),
      error: (error: unknown) => end(failure(request, withExactCause(toMcpError(error), request))),
      complete: () => end({ ends: request }),
    });
  });
}

const failure = (message: McpRequest | Invalid, error: McpError): Outgoing => ({
  frame: mcpErrorFrame(message.id, error),
  ends: message,
  error,
});

/** In 2025, a 404 would tell the client that its session is over. */
const methodNotFound = (request: McpRequest): McpError =>
  new McpError(ErrorCode.MethodNotFound, `Method not found: ${quoted(request.method)}`, {
    status: isModernCall(request) ? 404 : 200,
  });

function withExactCause(error: McpError, { meta }: McpRequest): McpError {
  const { code, message, details } = error;
  if (meta[EXACT.wanted] !== true || !details.cause) return error;
  const data = { ...recordOf(details.data), [EXACT.error]: errorBodyOf(details.cause) };
  return new McpError(code, message, { ...details, data });
}
