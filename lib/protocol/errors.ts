/** The error codes of JSON-RPC and of Tesseron. */
export const ErrorCode = {
  ParseError: -32700,
  InvalidRequest: -32600,
  MethodNotFound: -32601,
  InvalidParams: -32602,
  InternalError: -32603,
  ProtocolMismatch: -32000,
  Cancelled: -32001,
  Timeout: -32002,
  ActionNotFound: -32003,
  InputValidation: -32004,
  HandlerError: -32005,
  SamplingNotAvailable: -32006,
  ElicitationNotAvailable: -32007,
  SamplingDepthExceeded: -32008,
  Unauthorized: -32009,
  TransportClosed: -32010,
  ResumeFailed: -32011,
} as const;

export type ErrorCode = (typeof ErrorCode)[keyof typeof ErrorCode];

/** An error with a protocol code. Thrown by a handler, it is the answer as it stands, `data` included. */
export class TesseronError extends Error {
  override readonly name = 'TesseronError';

  constructor(
    readonly code: number,
    message: string,
    readonly data?: unknown,
  ) {
    super(message);
  }
}

/** Hears a fault that has no caller to fail. */
export type OnError = (error: unknown) => void;

/** A mistake in a definition or a setting fails where it was written, long before an agent connects. */
export function ensure(condition: unknown, label: string, rule: string): asserts condition {
  if (!condition) throw new TypeError(`${label}: ${rule}`);
}

export const transportClosed = (): TesseronError =>
  new TesseronError(ErrorCode.TransportClosed, 'The connection is closed');

export const cancelledByAgent = (): TesseronError =>
  new TesseronError(ErrorCode.Cancelled, 'Cancelled by the agent');

/** The error of a `deadline`. It reads "`what` within N ms". */
export const tooLate =
  (what: string) =>
  (ms: number): TesseronError =>
    new TesseronError(ErrorCode.Timeout, `${what} within ${ms} ms`);

export const alreadyRunning = (invocationId: string): TesseronError =>
  new TesseronError(ErrorCode.InvalidParams, `Invocation ${invocationId} is already running`);

export const cannotSample = (): TesseronError =>
  new TesseronError(ErrorCode.SamplingNotAvailable, 'The agent cannot sample');

export const cannotElicit = (): TesseronError =>
  new TesseronError(ErrorCode.ElicitationNotAvailable, 'The agent cannot ask the user');

export const hasCode = (error: unknown, code: number): boolean =>
  isAnswer(error) && error.code === code;

/** Even `instanceof` throws on a revoked Proxy, such as a draft that has left its Immer recipe. */
function isAnswer(thrown: unknown): thrown is TesseronError {
  try {
    return thrown instanceof TesseronError && Number.isInteger(thrown.code);
  } catch {
    return false;
  }
}

/** The message of anything that can be thrown, even of an object whose getters throw in turn. */
export function messageOf(thrown: unknown): string {
  try {
    const message = (thrown as { message?: unknown } | null | undefined)?.message;
    return typeof message === 'string' && message ? message : String(thrown);
  } catch {
    return 'Unknown error';
  }
}

export function toTesseronError(thrown: unknown): TesseronError {
  if (isAnswer(thrown)) return thrown;
  return Object.assign(new TesseronError(ErrorCode.HandlerError, messageOf(thrown)), {
    cause: thrown,
  });
}
