import { map, of } from 'rxjs';
import type { AppHandle, CompletionRequest, PromptDescriptor } from '../../core/app/app-handle.js';
import type { PromptMessage } from '../../core/app/prompt.js';
import { listOf, recordOf } from '../../protocol/json-values.js';
import { toMcpPresentation } from '../../tools/listing/tool.js';
import { readInput } from '../../tools/read-input.js';
import { toContent } from '../../tools/results/content.js';
import { Notes } from '../../tools/results/notes.js';
import { wellFormedCopy, wellFormedJson } from '../../tools/well-formed.js';
import { errorOf, invalidParams, quoted } from '../errors.js';
import { recordParam, textParam } from '../messages.js';
import type { McpMethod } from '../requester.js';
import type { ServedApps } from '../settings.js';
import { afterResult, resultStep } from '../steps.js';
import { callSteps$, demandCapability } from './call.js';
import { listPage } from './lists.js';
import { paced } from './reports.js';
import { untilClosed } from './resources.js';

/** MCP allows no more in one answer. */
const MOST_COMPLETIONS = 100;

function toPrompt(prompt: PromptDescriptor): { name: string } {
  const { name, description, inputSchema } = prompt;
  const fields = Object.entries(recordOf(inputSchema.properties)).map(([field, schema]) => {
    const { description } = recordOf(schema);
    const required = listOf(inputSchema.required).includes(field);
    return { name: field, ...(typeof description === 'string' && { description }), required };
  });
  return wellFormedJson({ name, description, arguments: fields, ...toMcpPresentation(prompt) });
}

export const listPrompts: McpMethod = (params, { apps, server }) => {
  const prompts = [...apps.current.values()].flatMap((app) =>
    [...app.prompts.current.values()].map(toPrompt),
  );
  return of(
    listPage(prompts, params, { name: 'prompts', keyOf: ({ name }) => name }, server.settings.warn),
  );
};

function findPrompt(apps: ServedApps, name: string): [AppHandle, PromptDescriptor] {
  for (const app of apps.current.values()) {
    const prompt = app.prompts.get(name);
    if (prompt) return [app, prompt];
  }
  throw invalidParams(`There is no prompt ${quoted(name)}`);
}

function findTemplate(apps: ServedApps, uri: string): [AppHandle, { name: string }] {
  for (const app of apps.current.values())
    for (const template of app.templates.current.values())
      if (template.uri === uri) return [app, template];
  throw invalidParams(`There is no resource template ${quoted(uri)}`);
}

const toMessage = ({ role, content }: PromptMessage): object => ({
  role,
  content:
    typeof content === 'string'
      ? toContent(content)
      : {
          type: 'resource',
          resource: wellFormedCopy({ ...content, mimeType: content.mimeType ?? 'text/plain' }),
        },
});

export const getPrompt: McpMethod = (params, requester) => {
  const { server, owner, apps } = requester;
  const name = textParam(params, 'name');
  const [app, { inputSchema }] = findPrompt(apps, name);
  // MCP gives every argument as a string.
  const { input } = readInput(inputSchema, recordParam(params, 'arguments'));
  const request = { name, input, opensUrls: requester.client.opensUrls };
  return server
    .invocation$(owner, () =>
      callSteps$(requester, app, new Notes(), (caller) => app.prompt$(request, caller)),
    )
    .pipe(
      afterResult((outcome) => {
        if ('output' in outcome)
          return of(resultStep({ messages: (outcome.output as PromptMessage[]).map(toMessage) }));
        demandCapability(requester, outcome.error);
        throw errorOf(outcome.error);
      }),
      paced(requester),
    );
};

export const complete: McpMethod = (params, { server, owner, apps, closed$ }) => {
  const [ref, argument] = [recordParam(params, 'ref'), recordParam(params, 'argument')];
  const args = recordParam(recordParam(params, 'context'), 'arguments');
  if (ref.type !== 'ref/prompt' && ref.type !== 'ref/resource')
    throw invalidParams('ref.type must be ref/prompt or ref/resource');
  const isPrompt = ref.type === 'ref/prompt';
  const [app, { name }] = isPrompt
    ? findPrompt(apps, textParam(ref, 'name'))
    : findTemplate(apps, textParam(ref, 'uri'));
  const request: CompletionRequest = {
    of: isPrompt ? 'prompt' : 'template',
    name,
    argument: textParam(argument, 'name'),
    typed: textParam(argument, 'value'),
    args: Object.fromEntries(Object.keys(args).map((key) => [key, textParam(args, key)])),
  };
  return server
    .invocation$(owner, () => app.complete$(request))
    .pipe(
      untilClosed(closed$),
      map((all) => {
        const values = wellFormedJson(all.slice(0, MOST_COMPLETIONS));
        return resultStep({
          completion: { values, total: all.length, hasMore: all.length > MOST_COMPLETIONS },
        });
      }),
    );
};
