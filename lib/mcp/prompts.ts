import {
  ProtocolError,
  ProtocolErrorCode,
  type CompleteRequest,
  type CompleteResult,
  type GetPromptRequest,
  type GetPromptResult,
  type InputRequiredResult,
  type Prompt,
} from '@modelcontextprotocol/server';
import { catchError, defer, map } from 'rxjs';
import type { AppHandle, PromptDescriptor } from '../core/app/app-handle.js';
import type { PromptMessage } from '../core/app/prompt.js';
import { isRecord } from '../protocol/json-values.js';
import { readInput } from '../tools/input/read-input.js';
import { toContent } from '../tools/results/content.js';
import { clip, wellFormed, wellFormedCopy } from '../tools/well-formed.js';
import { toProtocolError } from './protocol-error.js';
import { demandCapability, resumeCall, runCall } from './run-call.js';
import { requestedValue, type ServedRequest } from './served-request.js';

/** MCP allows no more in one answer. */
const MOST_COMPLETIONS = 100;

const appsOf = ({ visitor }: ServedRequest): AppHandle[] => [...visitor.apps.current.values()];

const notFound = (what: string, name: string): ProtocolError =>
  new ProtocolError(
    ProtocolErrorCode.InvalidParams,
    `There is no ${what} ${wellFormed(clip(name, 200))}`,
  );

function toPrompt({ name, description, inputSchema }: PromptDescriptor): Prompt {
  const { properties, required } = inputSchema;
  const fields = Object.entries(isRecord(properties) ? properties : {});
  return {
    name,
    description,
    arguments: fields.map(([field, schema]) => ({
      name: field,
      ...(isRecord(schema) &&
        typeof schema.description === 'string' && { description: schema.description }),
      required: Array.isArray(required) && required.includes(field),
    })),
  };
}

export const listPrompts = (served: ServedRequest): Prompt[] =>
  wellFormedCopy(appsOf(served).flatMap((app) => [...app.prompts.current.values()].map(toPrompt)));

const toMessage = ({ role, content }: PromptMessage): GetPromptResult['messages'][number] => ({
  role,
  content:
    typeof content === 'string'
      ? toContent(content)
      : { type: 'resource', resource: wellFormedCopy(content) },
});

function findPrompt(served: ServedRequest, name: string): [AppHandle, PromptDescriptor] {
  for (const app of appsOf(served)) {
    const prompt = app.prompts.get(name);
    if (prompt) return [app, prompt];
  }
  throw notFound('prompt', name);
}

function findTemplate(served: ServedRequest, uri: string): [AppHandle, { name: string }] {
  for (const app of appsOf(served))
    for (const template of app.templates.current.values())
      if (template.uri === uri) return [app, template];
  throw notFound('resource template', uri);
}

export function getPrompt(
  served: ServedRequest,
  { name, arguments: args }: GetPromptRequest['params'],
): Promise<GetPromptResult | InputRequiredResult> {
  const target = `prompt ${name}`;
  const resumed = resumeCall<GetPromptResult>(served, target, () =>
    appsOf(served).some(({ prompts }) => prompts.hides?.(name)),
  );
  if (resumed) return resumed;
  const [app, { inputSchema }] = findPrompt(served, name);
  return runCall(served, target, (callApp) =>
    defer(() => {
      // MCP gives every argument as a string.
      const { input } = readInput(inputSchema, args);
      return callApp(app, (caller) => app.prompt$({ name, input }, caller));
    }).pipe(
      map((messages) => ({ messages: (messages as PromptMessage[]).map(toMessage) })),
      catchError((error: unknown) => {
        demandCapability(served, error);
        throw toProtocolError(error);
      }),
    ),
  );
}

export async function complete(
  served: ServedRequest,
  { ref, argument, context }: CompleteRequest['params'],
): Promise<CompleteResult> {
  const isPrompt = ref.type === 'ref/prompt';
  const [app, { name }] = isPrompt ? findPrompt(served, ref.name) : findTemplate(served, ref.uri);
  const values = await requestedValue(served, () =>
    app.complete$({
      of: isPrompt ? 'prompt' : 'template',
      name,
      argument: argument.name,
      typed: argument.value,
      args: context?.arguments ?? {},
    }),
  );
  return {
    completion: {
      values: wellFormedCopy(values.slice(0, MOST_COMPLETIONS)),
      total: values.length,
      hasMore: values.length > MOST_COMPLETIONS,
    },
  };
}
