import {
  isSpecType,
  type ElicitRequestFormParams,
  type InputRequest,
} from '@modelcontextprotocol/server';
import { map, type Observable } from 'rxjs';
import type { ElicitAnswer, ElicitRequest, SampleRequest } from '../core/call/caller.js';
import { ErrorCode, TesseronError, UnreadableAnswer } from '../protocol/errors.js';
import { assertForm, invalidForm, unfitAnswer } from '../protocol/form-rules.js';
import { isRecord } from '../protocol/json-values.js';
import { checkAnswer } from '../schema/forms/check-answer.js';
import { toRenderableForm } from '../schema/forms/form.js';
import { mapParts } from '../schema/schema-parts.js';
import { validValue } from '../schema/validate.js';
import { withoutSafeBounds } from '../tools/listing/published-schema.js';
import { jsonBytes, MAX_RESULT_BYTES, tooLarge } from '../tools/results/message-size.js';
import { wellFormedCopy } from '../tools/well-formed.js';
import type { Ask } from './client.js';

/** MCP requires a number where Tesseron does not. */
const DEFAULT_MAX_TOKENS = 1024;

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
): Observable<unknown> {
  // A client would reject it, and in the modern era the call would then never return.
  if (!Number.isSafeInteger(maxTokens) || maxTokens < 1)
    throw new TesseronError(ErrorCode.InvalidParams, 'maxTokens must be a positive integer');
  // In the message, because a client may drop a system prompt.
  const text = schema
    ? `${prompt}\n\nReply with only JSON that matches this JSON Schema:\n${JSON.stringify(schema)}`
    : prompt;
  return ask(
    sendable({
      method: 'sampling/createMessage',
      params: { messages: [{ role: 'user', content: { type: 'text', text } }], maxTokens },
    }),
  ).pipe(
    map((reply) => {
      if (!isRecord(reply) || !reply.content)
        throw new UnreadableAnswer('the reply has no content');
      const blocks = [reply.content].flat() as { type?: string; text?: string }[];
      return blocks.every((block) => block?.type === 'text')
        ? blocks.map((block) => block.text).join('')
        : reply.content;
    }),
  );
}

export function askUser$(ask: Ask, { question, schema }: ElicitRequest): Observable<ElicitAnswer> {
  assertForm(schema);
  const form = isMcpForm(question, schema)
    ? { schema, complete: (answer: unknown) => answer }
    : toRenderableForm(schema);
  if (!isMcpForm(question, form.schema)) throw invalidForm('MCP clients cannot show it');
  const params = {
    mode: 'form',
    message: question,
    requestedSchema: mapParts(form.schema, withoutSafeBounds),
  } as ElicitRequestFormParams;
  return ask(sendable({ method: 'elicitation/create', params })).pipe(
    map((reply) => {
      const { action, content } = isRecord(reply) ? reply : {};
      if (action === 'decline' || action === 'cancel') return { action };
      if (action !== 'accept') throw unfitAnswer('its action is not accept, decline or cancel');
      // Clients do not check an answer against its form.
      const value = validValue(
        checkAnswer(toRenderableForm(form.schema).schema, content ?? {}),
        ErrorCode.InvalidParams,
        'The answer does not fit its form',
      );
      return { action, value: form.complete(value) };
    }),
  );
}

const isMcpForm = (message: string, requestedSchema: unknown): boolean =>
  isSpecType.ElicitRequestFormParams({ message, requestedSchema });
