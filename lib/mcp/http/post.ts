import { isBytes } from '../../core/resources/resource-values.js';
import { ErrorCode } from '../../protocol/errors.js';
import { jsonProblem, parseFrame } from '../../rpc/json.js';
import { AWAIT_TASK } from '../../tools/mcp-shapes.js';
import { CALLING_METHODS } from '../2026/era.js';
import { checkHeaders } from '../2026/headers.js';
import { toInvalidRequest } from '../answer-messages.js';
import { MODERN_REVISION } from '../client-facts.js';
import { invalidParams, McpError, refusal } from '../errors.js';
import type { McpLimits } from '../limits.js';
import {
  isModernCall,
  isRequest,
  META,
  readMessage,
  type McpMessage,
  type McpRequest,
} from '../messages.js';
import { TASK_METHODS } from '../methods/tasks.js';
import { PAGING_TOOL } from '../state/cut-results.js';
import { bodyTooLarge, type Exchange } from './exchange.js';

/** What one HTTP request holds. A GET or a DELETE has no messages. */
export interface Post {
  readonly messages: readonly McpMessage[];
  readonly isBatch: boolean;
  readonly isModern: boolean;
}

export const NO_POST: Post = { messages: [], isBatch: false, isModern: false };

const invalidBody = (problem: string): McpError =>
  new McpError(ErrorCode.InvalidRequest, `The body is not a valid message: ${problem}`, {
    status: 400,
  });

/** Reads and parses the body of a POST, once. */
export async function readPost(exchange: Exchange, limits: McpLimits): Promise<Post> {
  const { header } = exchange;
  if (!/^\s*application\/json\s*(;|$)/i.test(header('content-type') ?? ''))
    throw refusal(415, 'Content-Type must be application/json');
  if (Number(header('content-length')) > limits.bodyBytes) throw bodyTooLarge(limits.bodyBytes);
  const body = await exchange.readBody(limits.bodyBytes);
  const json = typeof body === 'string' || isBytes(body) ? parseFrame(body) : body;
  if (json === undefined)
    throw new McpError(ErrorCode.ParseError, 'The body is not valid JSON', { status: 400 });

  const isBatch = Array.isArray(json);
  const problem = isBatch && jsonProblem(json, limits.nesting);
  if (problem) throw invalidBody(problem);
  const messages = (isBatch ? json : [json]).map((frame) => readMessage(frame, limits.nesting));
  const isModern =
    header('mcp-protocol-version') === MODERN_REVISION ||
    messages.some((message) => message.kind === 'call' && isModernCall(message));
  return { messages, isBatch, isModern };
}

/** Refuses a POST that is wrong as a whole. */
export function checkPost({ messages, isBatch, isModern }: Post, { header }: Exchange): void {
  const [first] = messages;
  if (!first) throw invalidBody('the batch is empty');
  for (const message of messages) if (message.kind === 'invalid') throw toInvalidRequest(message);
  if (isBatch && isModern) throw invalidBody(`${MODERN_REVISION} has no batches`);
  if (isBatch && messages.some(isInitialize)) throw invalidBody('initialize must come alone');
  if (!isModern || !isRequest(first) || (isInitialize(first) && !isModernCall(first))) return;
  if (!isModernCall(first))
    throw invalidParams(`_meta needs ${META.revision} and ${META.capabilities}`, { status: 400 });
  checkHeaders(header, first);
}

export const isInitialize = (message: McpMessage): boolean =>
  isRequest(message) && message.method === 'initialize';

/** Whether a request only carries on with a call or a task that is under way. */
export function carriesOn(request: McpRequest): boolean {
  const { method, params } = request;
  if (method === 'tools/call' && (params.name === AWAIT_TASK || params.name === PAGING_TOOL.name))
    return true;
  if (!isModernCall(request)) return false;
  return (
    TASK_METHODS.has(method) ||
    (CALLING_METHODS.includes(method) && typeof params.requestState === 'string')
  );
}
