import { ErrorCode, TesseronError, UnreadableAnswer } from '../protocol/errors.js';
import { isRecord } from '../protocol/json-values.js';
import type { FrameId } from '../protocol/frames.js';
import { errorBody } from '../protocol/shapes.js';
import { jsonProblem } from './json.js';

/** A request, or a notification if `id` is undefined. */
export interface Call {
  kind: 'call';
  id: FrameId | undefined;
  method: string;
  params: unknown;
}

export interface RpcResponse {
  kind: 'response';
  id: unknown;
  result?: unknown;
  error?: TesseronError;
}

/** Its `id` is undefined if it is a notification, which is never answered. */
export interface Invalid {
  kind: 'invalid';
  id: FrameId | undefined;
  error: TesseronError;
}

export const isId = (id: unknown): id is FrameId =>
  typeof id === 'string' || typeof id === 'number' || id === null;

export const invalid = (id: FrameId | undefined, problem: string): Invalid => ({
  kind: 'invalid',
  id,
  error: new TesseronError(ErrorCode.InvalidRequest, `Invalid frame: ${problem}`),
});

/** Sorts anything that a peer can send. `wasAsked` says whether an id is that of a request from this end. */
export function classify(
  frame: unknown,
  nesting: number,
  wasAsked: (id: unknown) => boolean,
): Call | RpcResponse | Invalid {
  if (frame === undefined) {
    return {
      kind: 'invalid',
      id: null,
      error: new TesseronError(ErrorCode.ParseError, 'The frame is not JSON'),
    };
  }
  if (!isRecord(frame)) return invalid(null, 'it must be an object');
  const { id, method } = frame;
  const problem = frame.jsonrpc === '2.0' ? jsonProblem(frame, nesting) : 'jsonrpc must be "2.0"';
  // Some peers leave `result` out when they have nothing to say.
  if (method === undefined && ('result' in frame || 'error' in frame || wasAsked(id)))
    return toResponse(frame, problem);
  if (id !== undefined && !isId(id)) return invalid(null, 'id must be a string, a number or null');
  if (typeof method !== 'string') return invalid(id ?? null, 'method must be a string');
  if (problem) return invalid(frame.jsonrpc === '2.0' ? id : (id ?? null), problem);
  return { kind: 'call', id, method, params: frame.params };
}

function toResponse(
  { id, result, error }: Record<string, unknown>,
  problem: string | undefined,
): RpcResponse {
  if (problem) return { kind: 'response', id, error: new UnreadableAnswer(problem) };
  if (error === undefined || (error === null && result !== undefined))
    return { kind: 'response', id, result };
  const body = errorBody.safeParse(error).data;
  return {
    kind: 'response',
    id,
    error: body
      ? new TesseronError(body.code, body.message, body.data)
      : new UnreadableAnswer('error must have a code and a message'),
  };
}
