import { randomId } from '../core/call/ids.js';
import { LONGEST_URI } from '../core/resources/uri-template.js';
import {
  ErrorCode,
  MissingScopes,
  TesseronError,
  toTesseronError,
  type OnError,
} from '../protocol/errors.js';
import { errorFrame, type Frame, type FrameId } from '../protocol/frames.js';
import { withoutUndefined } from '../protocol/json-values.js';
import { messageOf } from '../protocol/message-of.js';
import type { ErrorBody } from '../protocol/shapes.js';
import { describeError } from '../tools/results/describe-error.js';
import { clip, wellFormed } from '../tools/well-formed.js';
import { BackplaneAway } from './backplane/backplane.js';

/** The codes that MCP adds to those of JSON-RPC. */
export const McpCode = {
  /** Why a transport refuses a request, until 2026. */
  Refused: -32000,
  SessionNotFound: -32001,
  /** Until 2026. */
  ResourceNotFound: -32002,
  HeaderMismatch: -32020,
  MissingCapability: -32021,
  UnsupportedRevision: -32022,
} as const;

export interface ErrorDetails {
  readonly data?: unknown;
  /** The HTTP status of a response that holds only this error. Default: 200. */
  readonly status?: number | undefined;
  readonly headers?: Readonly<Record<string, string>> | undefined;
  /** The app's own error, for a client that wants it exactly. */
  readonly cause?: TesseronError | undefined;
}

/** A JSON-RPC error, as an MCP client is sent it. */
export class McpError extends Error {
  constructor(
    readonly code: number,
    message: string,
    readonly details: ErrorDetails = {},
  ) {
    super(message);
  }
}

/** A client's text in a message, where it must not take up all the room. */
export const quoted = (text: string): string => wellFormed(clip(text, 200));

export const invalidParams = (message: string, details?: ErrorDetails): McpError =>
  new McpError(ErrorCode.InvalidParams, message, details);

export const refusal = (
  status: number,
  message: string,
  headers?: Record<string, string>,
): McpError => new McpError(McpCode.Refused, message, { status, headers });

export const missingCapability = (
  name: string,
  requiredCapabilities: object,
  cause?: TesseronError,
): McpError =>
  new McpError(
    McpCode.MissingCapability,
    `The client lacks a capability that this needs: ${name}`,
    {
      data: { requiredCapabilities },
      status: 400,
      cause,
    },
  );

/** Each era has its own code for this. */
export class ResourceNotFound extends McpError {
  constructor(
    uri: string,
    cause = new TesseronError(ErrorCode.ActionNotFound, `Resource not readable: ${quoted(uri)}`),
  ) {
    super(ErrorCode.InvalidParams, `Resource not found: ${quoted(uri)}`, {
      data: { uri: wellFormed(clip(uri, LONGEST_URI)) },
      cause,
    });
  }
}

const CLIENTS_FAULT: number[] = [
  ErrorCode.InputValidation,
  ErrorCode.InvalidParams,
  ErrorCode.ActionNotFound,
];

/** An app's code goes in the text, since MCP clients would misread it as one of their own. */
export function toMcpError(thrown: unknown): McpError {
  if (thrown instanceof McpError) return thrown;
  const cause = toTesseronError(thrown);
  const message = describeError(thrown);
  if (cause instanceof MissingScopes)
    return new McpError(cause.code, message, { data: cause.data, status: 403, cause });
  if (cause instanceof BackplaneAway)
    return new McpError(cause.code, cause.message, {
      status: 503,
      headers: { 'retry-after': '1' },
      cause,
    });
  const code = CLIENTS_FAULT.includes(cause.code)
    ? ErrorCode.InvalidParams
    : ErrorCode.InternalError;
  return new McpError(code, message, { cause });
}

export const errorOf = ({ code, message, data }: ErrorBody): TesseronError =>
  new TesseronError(code, message, data);

export const errorBodyOf = ({ code, message, data }: ErrorBody): ErrorBody =>
  withoutUndefined({ code, message, data });

/** MCP leaves out an id that is not known, where JSON-RPC has `null`. */
export const mcpErrorFrame = (
  id: FrameId | undefined,
  { code, message, details }: McpError,
): Frame =>
  withoutUndefined(errorFrame((id ?? undefined) as FrameId, { code, message, data: details.data }));

/** Tells `warn` of a fault in the app's set-up, and the client only of its id. */
export function serverFault(what: string, cause: unknown, warn: OnError): McpError {
  const id = randomId();
  warn(new Error(`${what} failed (error ${id}): ${messageOf(cause)}`, { cause }));
  return new McpError(ErrorCode.InternalError, `Internal error ${id}`, { status: 500 });
}

/** For a request whose replica fell silent after it was sent a client's answer. */
export const mayHaveRun = (): McpError =>
  new McpError(
    ErrorCode.InternalError,
    'The server process that has this call was sent the answer, and has not replied since. ' +
      'The call may have run: check that before you make it again.',
    { status: 502 },
  );
