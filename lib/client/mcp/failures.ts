import { errorOf, McpCode } from '../../mcp/errors.js';
import { ErrorCode, isAnswer, MissingScopes, TesseronError } from '../../protocol/errors.js';
import { recordOf, withoutUndefined } from '../../protocol/json-values.js';
import { messageOf } from '../../protocol/message-of.js';
import { errorBody, type ErrorBody } from '../../protocol/shapes.js';
import { parseFrame } from '../../rpc/json.js';
import { EXACT } from '../../tools/mcp-shapes.js';
import type { Sdk } from './sdk.js';

const STANDARD_CODES: number[] = [
  ErrorCode.ParseError,
  ErrorCode.InvalidRequest,
  ErrorCode.MethodNotFound,
  ErrorCode.InvalidParams,
  ErrorCode.InternalError,
];

export const streamDropped = (): TesseronError =>
  new TesseronError(
    ErrorCode.TransportClosed,
    'The server dropped the stream before its answer. A call may have run.',
  );

/** A JSON-RPC error as ours. MCP's own codes mean other things in Tesseron, so they go in `data`. */
export function fromRpcError({ code, message, data }: ErrorBody): TesseronError {
  const exact = errorBody.safeParse(recordOf(data)[EXACT.error]).data;
  if (exact) return errorOf(exact);
  const isNotFound =
    code === McpCode.ResourceNotFound ||
    (code === ErrorCode.InvalidParams && 'uri' in recordOf(data));
  if (isNotFound) return new TesseronError(ErrorCode.ActionNotFound, message, data);
  return STANDARD_CODES.includes(code)
    ? new TesseronError(code, message, data)
    : new TesseronError(ErrorCode.HandlerError, message, withoutUndefined({ code, data }));
}

function fromStatus(status: number, text: unknown): TesseronError {
  const body = errorBody.safeParse(recordOf(parseFrame(String(text))).error).data;
  if (body && status !== 503 && EXACT.error in recordOf(body.data)) return fromRpcError(body);
  const said = `HTTP ${status}${body ? `: ${body.message}` : ''}`;
  if (status === 401 || status === 403)
    return new TesseronError(
      ErrorCode.Unauthorized,
      `The server refused the token, or wants one (${said})`,
      { status },
    );
  if (body?.code === ErrorCode.MethodNotFound) return fromRpcError(body);
  const mayPass = status >= 500 || [404, 408, 410, 429].includes(status);
  return new TesseronError(
    mayPass ? ErrorCode.TransportClosed : ErrorCode.InvalidRequest,
    `The server did not take the request (${said})`,
    { status },
  );
}

/** Says what the SDK's failure means: the server is down, refuses the token, or refuses the request. */
export function fromSdkError(error: unknown, sdk: Sdk, name = 'This'): TesseronError {
  if (isAnswer(error)) return error;
  const withCause = (failure: TesseronError): TesseronError =>
    Object.assign(failure, { cause: error });
  const { status, text } = recordOf(recordOf(error).data);
  if (error instanceof sdk.InsufficientScopeError)
    return withCause(new MissingScopes(name, error.requiredScope?.split(' ') ?? []));
  if (typeof status === 'number') return withCause(fromStatus(status, text));
  if (
    error instanceof sdk.UnauthorizedError ||
    error instanceof sdk.OAuthError ||
    error instanceof sdk.OAuthClientFlowError
  )
    return withCause(
      new TesseronError(
        ErrorCode.Unauthorized,
        `The server refused the token, or wants one: ${error.message}`,
      ),
    );
  if (error instanceof sdk.ProtocolError) return withCause(fromRpcError(error));
  // `fetch` keeps the reason, such as ECONNREFUSED, one or two levels down.
  let root = error;
  for (let depth = 0; depth < 3; depth++) root = recordOf(root).cause ?? root;
  return withCause(
    new TesseronError(
      ErrorCode.TransportClosed,
      `The server cannot be reached: ${messageOf(root)}`,
    ),
  );
}
