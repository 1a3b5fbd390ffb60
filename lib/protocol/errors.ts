import { messageOf } from './message-of.js';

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

// Real apps hold two copies of this package, so a brand stands in for the prototype chain.
const BRAND = Symbol.for('tesseron-rx.error');

/** Even a read throws on a revoked Proxy, such as a draft that has left its Immer recipe. */
function brandOf(value: unknown): unknown {
  try {
    return (value as Record<symbol, unknown> | null | undefined)?.[BRAND];
  } catch {
    return undefined;
  }
}

/**
 * An error with a protocol code. Thrown by a handler, it is the answer as it stands, `data`
 * included, and it is never masked.
 *
 * ```ts
 * throw new TesseronError(ErrorCode.HandlerError, 'Out of stock', { sku });
 * ```
 */
export class TesseronError extends Error {
  override readonly name = 'TesseronError';

  constructor(
    readonly code: number,
    message: string,
    readonly data?: unknown,
  ) {
    super(message);
    Object.defineProperty(this, BRAND, { value: 'error', writable: true });
  }

  static override [Symbol.hasInstance](value: unknown): boolean {
    return this === TesseronError ? brandOf(value) !== undefined : super[Symbol.hasInstance](value);
  }
}

/** The peer answered, but with something that the protocol does not allow. */
export class UnreadableAnswer extends TesseronError {
  constructor(problem: string) {
    super(ErrorCode.InternalError, `Unreadable answer: ${problem}`);
    Object.assign(this, { [BRAND]: 'unreadable' });
  }

  static override [Symbol.hasInstance](value: unknown): boolean {
    return brandOf(value) === 'unreadable';
  }
}

/** The refusal of a principal who lacks some of a definition's `scopes`. */
export class MissingScopes extends TesseronError {
  constructor(
    name: string,
    readonly scopes: readonly string[],
  ) {
    const needed = `${scopes.length > 1 ? 'scopes' : 'scope'} ${scopes.join(', ')}`;
    super(ErrorCode.Unauthorized, `${name} needs the ${needed}`, { scopes });
    Object.assign(this, { [BRAND]: 'scopes' });
  }

  static override [Symbol.hasInstance](value: unknown): boolean {
    return brandOf(value) === 'scopes';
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

export const notSubscribable = (name: string): TesseronError =>
  new TesseronError(ErrorCode.ActionNotFound, `Resource not subscribable: ${name}`);

/** Whether what was thrown can be an answer as it stands. */
export const isAnswer = (thrown: unknown): thrown is TesseronError =>
  thrown instanceof TesseronError && Number.isInteger(thrown.code);

export const hasCode = (error: unknown, code: number): boolean =>
  isAnswer(error) && error.code === code;

export const handlerError = (message: string, cause?: unknown): TesseronError =>
  Object.assign(
    new TesseronError(ErrorCode.HandlerError, message),
    cause !== undefined && { cause },
  );

export const toTesseronError = (thrown: unknown): TesseronError =>
  isAnswer(thrown) ? thrown : handlerError(messageOf(thrown), thrown);
