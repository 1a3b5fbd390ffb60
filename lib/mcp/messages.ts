import type { Principal } from '../core/app/principal.js';
import { ErrorCode } from '../protocol/errors.js';
import type { Frame } from '../protocol/frames.js';
import { isRecord } from '../protocol/json-values.js';
import {
  classify,
  invalid,
  isId,
  type Call,
  type Invalid,
  type RpcResponse,
} from '../rpc/classify.js';
import { invalidParams, McpError } from './errors.js';

export type McpParams = Readonly<Record<string, unknown>>;

/** A request, or a notification if `id` is undefined. */
export interface McpCall extends Call {
  readonly params: McpParams;
  readonly meta: McpParams;
}

export type McpRequest = McpCall & { id: string | number };

/** A client's answer to a question, with whom it came from. */
export type McpAnswer = RpcResponse & { readonly principal?: Principal | undefined };

export type McpMessage = McpCall | McpAnswer | Invalid;

/** What the server has to say about one request. */
export interface Outgoing {
  /** Undefined for a request that was cancelled, which gets no answer. */
  readonly frame?: Frame;
  /** The message that this is the last word on. */
  readonly ends?: McpMessage;
  readonly error?: McpError;
}

/** The keys of `_meta` in which each 2026 message says what a 2025 session would know. */
export const META = {
  revision: 'io.modelcontextprotocol/protocolVersion',
  capabilities: 'io.modelcontextprotocol/clientCapabilities',
  clientInfo: 'io.modelcontextprotocol/clientInfo',
  logLevel: 'io.modelcontextprotocol/logLevel',
  subscriptionId: 'io.modelcontextprotocol/subscriptionId',
  serverInfo: 'io.modelcontextprotocol/serverInfo',
} as const;

const neverAsked = (): boolean => false;

/** Sorts anything that a client can send. MCP is stricter than JSON-RPC about ids and params. */
export function readMessage(frame: unknown, nesting: number): McpMessage {
  const message = classify(frame, nesting, neverAsked);
  if (message.kind === 'invalid') return message;
  if (message.kind === 'response')
    return message.error || isRecord(message.result)
      ? message
      : {
          ...message,
          error: invalid(null, 'it is not valid JSON-RPC, since its result is no object').error,
        };
  const { id, method } = message;
  const params = message.params ?? {};
  if (id === null) return invalid(null, 'id must be a string or a number');
  if (!isRecord(params)) return invalid(id, 'params must be an object');
  const meta = params._meta ?? {};
  if (!isRecord(meta)) return invalid(id, 'params._meta must be an object');
  return { kind: 'call', id, method, params, meta };
}

export const isRequest = (message: McpMessage): message is McpRequest =>
  message.kind === 'call' && message.id !== undefined;

export const awaitsAnswer = (message: McpMessage): boolean =>
  message.kind !== 'response' && message.id !== undefined;

export const isModernCall = ({ meta }: McpCall): boolean => META.revision in meta;

/** The id of the request that a well-formed cancel names. */
export function cancelledId(message: McpMessage): string | number | undefined {
  if (message.kind !== 'call' || message.method !== 'notifications/cancelled') return undefined;
  const { requestId, reason } = message.params;
  const isWellFormed = isId(requestId) && typeof (reason ?? '') === 'string';
  return isWellFormed ? (requestId ?? undefined) : undefined;
}

export const idIsOpen = (): McpError =>
  new McpError(ErrorCode.InvalidRequest, 'A request of that id is open already', { status: 400 });

export function textParam(params: McpParams, name: string): string {
  const value = params[name];
  if (typeof value !== 'string') throw invalidParams(`${name} must be a string`);
  return value;
}

/** A parameter that is missing or `null` counts as an empty object. */
export function recordParam(params: McpParams, name: string): Record<string, unknown> {
  const value = params[name] ?? {};
  if (!isRecord(value)) throw invalidParams(`${name} must be an object`);
  return value;
}
