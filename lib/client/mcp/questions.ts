import {
  catchError,
  defer,
  map,
  noop,
  of,
  takeUntil,
  type Observable,
  type OperatorFunction,
} from 'rxjs';
import { answeredBy, type Answerers, type ElicitAnswer } from '../../core/call/caller.js';
import { safeUrl } from '../../core/questions/elicitation.js';
import { errorBodyOf } from '../../mcp/errors.js';
import { cancelledId } from '../../mcp/messages.js';
import { CONFIRMATION } from '../../mcp/methods/forms.js';
import type { InputRequest } from '../../mcp/steps.js';
import {
  cannotSample,
  ErrorCode,
  TesseronError,
  toTesseronError,
  type OnError,
} from '../../protocol/errors.js';
import { CONFIRM_FORM } from '../../protocol/form-rules.js';
import { canonicalJson, listOf, recordOf } from '../../protocol/json-values.js';
import { demultiplex } from '../../rpc/demultiplex.js';
import { withDefaults } from '../../schema/values/defaults.js';
import { EXACT } from '../../tools/mcp-shapes.js';
import type { Heard } from './connection.js';

/** What a call tells the server that it can be asked. */
export const capabilitiesFor = ({ onElicit, onSample }: Answerers): object => ({
  ...(onElicit && { elicitation: { form: {}, url: {} } }),
  ...(onSample && { sampling: {} }),
});

function textOf(messages: unknown): string {
  const parts = listOf(messages).flatMap((message) => recordOf(message).content);
  return parts
    .map((part) => recordOf(part).text)
    .filter((text) => typeof text === 'string')
    .join('\n\n');
}

/** Puts one of the server's questions to a call's handlers, and gives MCP's result for it. */
export function answer$(
  { method, params = {} }: InputRequest,
  invocationId: string,
  answerers: Answerers,
  onError: OnError,
): Observable<object> {
  const { elicit$, sample$ } = answeredBy(answerers, { onError });
  if (method === 'ping') return of({});
  if (method === 'elicitation/create') {
    const { message, requestedSchema, mode, url } = params;
    // A confirmation is shown without the checkbox that only MCP needs.
    const isConfirmation =
      mode === 'url' || canonicalJson(requestedSchema) === canonicalJson(CONFIRMATION);
    const schema = isConfirmation ? CONFIRM_FORM : recordOf(requestedSchema);
    const request = {
      invocationId,
      question: String(message),
      schema,
      ...(mode === 'url' && { url: safeUrl(String(url)) }),
    };
    return (elicit$?.(request, 'raw') ?? of<ElicitAnswer>({ action: 'cancel' })).pipe(
      map(({ action, value = {} }) =>
        action === 'accept' && mode !== 'url'
          ? { action, content: withDefaults(schema, value) }
          : { action },
      ),
    );
  }
  if (method !== 'sampling/createMessage')
    throw new TesseronError(ErrorCode.MethodNotFound, `Method not found: ${method}`);
  if (!sample$) throw cannotSample();
  const prompt = [params.systemPrompt, textOf(params.messages)].filter(Boolean).join('\n\n');
  return sample$({ invocationId, prompt, maxTokens: params.maxTokens as number | undefined }).pipe(
    map((reply) => ({
      model: 'client',
      role: 'assistant',
      content: { type: 'text', text: typeof reply === 'string' ? reply : JSON.stringify(reply) },
    })),
  );
}

/** Answers a 2025 server's requests, each until the server withdraws it. */
export const answerRequests = (
  answerers: Answerers,
  onError: OnError,
): OperatorFunction<Heard, unknown> =>
  demultiplex({
    keyOf: (heard: Heard) => heard.id ?? cancelledId(heard),
    opens: (heard): heard is Heard => heard.id !== undefined,
    limit: Infinity,
    refusal: noop,
    open: (heard, withdrawn$) =>
      defer(() =>
        answer$(
          heard,
          String((heard.meta[EXACT.call] as string | undefined) ?? heard.id),
          answerers,
          onError,
        ),
      ).pipe(
        map((result): object => ({ result })),
        catchError((error: unknown) => of({ error: errorBodyOf(toTesseronError(error)) })),
        takeUntil(withdrawn$),
      ),
    project: (body, heard) => heard.reply(body),
  });
