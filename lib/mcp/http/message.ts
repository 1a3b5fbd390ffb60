import { isJsonContentType } from '@modelcontextprotocol/server';
import { ErrorCode } from '../../protocol/errors.js';
import { isRecord, withoutUndefined } from '../../protocol/json-values.js';
import { jsonProblem, parseFrame } from '../../rpc/json.js';
import type { Incoming } from './exchange.js';
import type { McpLimits } from './options.js';
import { bodyTooLarge, Refusal } from './refusal.js';

/** A JSON-RPC message or a batch of them, as it came. The SDK checks its shape. */
export interface Message {
  readonly id?: unknown;
  readonly method?: unknown;
  readonly params?: Readonly<Record<string, unknown>> | null;
}

/** Reads and parses the body of a POST, once. */
export async function readMessage(
  { header, readBody }: Incoming,
  limits: McpLimits,
): Promise<Message> {
  if (!isJsonContentType(header('content-type')))
    throw new Refusal(415, 'Content-Type must be application/json');
  if (Number(header('content-length')) > limits.bodyBytes) throw bodyTooLarge(limits.bodyBytes);
  const body = await readBody(limits.bodyBytes);
  const json = typeof body === 'string' || Buffer.isBuffer(body) ? parseFrame(body) : body;
  if (json === undefined)
    throw new Refusal(400, 'The body is not valid JSON', { code: ErrorCode.ParseError });
  const problem =
    typeof json === 'object' && json ? jsonProblem(json, limits.nesting) : 'it is no object';
  if (problem)
    throw new Refusal(400, `The body is not a valid message: ${problem}`, {
      code: ErrorCode.InvalidRequest,
    });
  return withTraceOf(header, json as Message);
}

/** A caller may name its span in a header, but the SDK looks only in `_meta`. */
function withTraceOf(header: Incoming['header'], message: Message): Message {
  const traceparent = header('traceparent');
  if (traceparent === undefined || !isRecord(message.params)) return message;
  const { _meta = {} } = message.params;
  if (!isRecord(_meta) || 'traceparent' in _meta) return message;
  const trace = withoutUndefined({
    traceparent,
    tracestate: header('tracestate'),
  });
  return { ...message, params: { ...message.params, _meta: { ..._meta, ...trace } } };
}
