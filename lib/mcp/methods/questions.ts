import { map, type Observable } from 'rxjs';
import type { ElicitAnswer, ElicitRequest, SampleRequest } from '../../core/call/caller.js';
import { safeUrl } from '../../core/questions/elicitation.js';
import {
  cannotElicit,
  cannotSample,
  ErrorCode,
  TesseronError,
  UnreadableAnswer,
} from '../../protocol/errors.js';
import { unfitAnswer } from '../../protocol/form-rules.js';
import { isRecord, recordOf } from '../../protocol/json-values.js';
import { jsonBytes, MAX_RESULT_BYTES, tooLarge } from '../../tools/results/message-size.js';
import { wellFormedCopy } from '../../tools/well-formed.js';
import type { ClientFacts } from '../client-facts.js';
import type { InputRequest } from '../steps.js';
import { mcpFormFor } from './forms.js';

/** MCP requires a number where Tesseron does not. */
const DEFAULT_MAX_TOKENS = 1024;

/** Puts a request to the client, in whichever way its era has. Unsubscribing withdraws it. */
export type Ask = (request: InputRequest) => Observable<unknown>;

function sendable(request: InputRequest): InputRequest {
  const bytes = jsonBytes(request);
  if (bytes > MAX_RESULT_BYTES)
    throw new TesseronError(ErrorCode.InvalidParams, tooLarge('The question', bytes).message);
  return wellFormedCopy(request);
}

/** Gives the reply's text, or its content as it came if that is not text. */
export function askModel$(
  ask: Ask,
  { prompt, schema, maxTokens = DEFAULT_MAX_TOKENS }: SampleRequest,
  client: ClientFacts,
): Observable<unknown> {
  if (!client.capabilities.sampling) throw cannotSample();
  // A client would reject it, and in 2026 the call would then never return.
  if (!Number.isSafeInteger(maxTokens) || maxTokens < 1)
    throw new TesseronError(ErrorCode.InvalidParams, 'maxTokens must be a positive integer');
  // In the message, because a client may drop a system prompt.
  const text = schema
    ? `${prompt}\n\nReply with only JSON that matches this JSON Schema:\n${JSON.stringify(schema)}`
    : prompt;
  const params = { messages: [{ role: 'user', content: { type: 'text', text } }], maxTokens };
  return ask(sendable({ method: 'sampling/createMessage', params })).pipe(
    map((reply) => {
      if (!isRecord(reply) || !reply.content)
        throw new UnreadableAnswer('the reply has no content');
      const blocks = [reply.content].flat() as { type?: string; text?: string }[];
      if (!blocks.every((block) => block?.type === 'text')) return reply.content;
      const raw = blocks.map((block) => block.text).join('');
      // What came before the cut may be a draft, or a number that lacks its last digits.
      if (schema && reply.stopReason === 'maxTokens')
        throw new TesseronError(
          ErrorCode.HandlerError,
          `The model's reply was cut off: maxTokens is ${maxTokens}`,
          { raw },
        );
      return raw;
    }),
  );
}

export function askUser$(
  ask: Ask,
  { question, schema, url }: ElicitRequest,
  client: ClientFacts,
): Observable<ElicitAnswer> {
  if (url === undefined ? !client.capabilities.elicitation : !client.opensUrls)
    throw cannotElicit();
  const form = url === undefined ? mcpFormFor(schema, client.revision) : undefined;
  const params = form
    ? { mode: 'form', message: question, requestedSchema: form.schema }
    : { mode: 'url', message: question, url: safeUrl(url!) };
  return ask(sendable({ method: 'elicitation/create', params })).pipe(
    map((reply) => {
      const { action, content } = recordOf(reply);
      if (action === 'decline' || action === 'cancel') return { action };
      if (action !== 'accept') throw unfitAnswer('its action is not accept, decline or cancel');
      return form?.read(content ?? {}) ?? { action };
    }),
  );
}

/** Whether a client may be sent this question. A task may be joined by another than started it. */
export function canBeAsked(
  { capabilities, opensUrls }: ClientFacts,
  { method, params }: InputRequest,
): boolean {
  if (method !== 'elicitation/create') return capabilities.sampling;
  return params?.mode === 'url' ? opensUrls : capabilities.elicitation;
}
