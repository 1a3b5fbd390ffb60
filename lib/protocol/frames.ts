import { withoutUndefined } from './json-values.js';
import type { ErrorBody } from './shapes.js';

export type FrameId = string | number | null;

/** One JSON-RPC 2.0 message: a request, a notification, a result or an error. */
export type Frame =
  | { jsonrpc: '2.0'; id?: FrameId; method: string; params: unknown }
  | { jsonrpc: '2.0'; id: FrameId; result: unknown }
  | { jsonrpc: '2.0'; id: FrameId; error: ErrorBody };

export const requestFrame = (id: FrameId, method: string, params: unknown): Frame => ({
  jsonrpc: '2.0',
  id,
  method,
  params,
});

export const notificationFrame = (method: string, params: unknown): Frame => ({
  jsonrpc: '2.0',
  method,
  params,
});

export const resultFrame = (id: FrameId, result: unknown): Frame => ({
  jsonrpc: '2.0',
  id,
  result,
});

export const errorFrame = (id: FrameId, { code, message, data }: ErrorBody): Frame => ({
  jsonrpc: '2.0',
  id,
  error: withoutUndefined({ code, message, data }),
});
