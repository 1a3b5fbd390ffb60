import { from, switchMap } from 'rxjs';
import type { McpMethod, Requester } from '../requester.js';
import type { Server } from '../server.js';
import { complete, getPrompt, listPrompts } from './prompts.js';
import { listResources, listTemplates, readResource } from './resources.js';
import { callTool, listTools } from './tools.js';

/** Makes a method wait until the gateway has found its apps. */
export const onceInUse =
  (method: McpMethod): McpMethod =>
  (params, requester) => {
    const found = requester.server.settings.gateway?.onUse(requester.client);
    return found
      ? from(found).pipe(switchMap(() => method(params, requester)))
      : method(params, requester);
  };

const OF_EVERY_SERVER = new Map<string, McpMethod>([
  ['tools/list', onceInUse(listTools)],
  ['tools/call', callTool],
  ['resources/list', onceInUse(listResources)],
  ['resources/templates/list', listTemplates],
  ['resources/read', onceInUse(readResource)],
]);

/** Tesseron's wire has no prompts, so the gateway lacks these. */
const OF_OWN_SERVER = new Map<string, McpMethod>([
  ...OF_EVERY_SERVER,
  ['prompts/list', listPrompts],
  ['prompts/get', getPrompt],
  ['completion/complete', complete],
]);

/** The methods that both eras have. */
export const commonMethodFor = ({ server, request }: Requester): McpMethod | undefined =>
  (server.settings.gateway ? OF_EVERY_SERVER : OF_OWN_SERVER).get(request.method);

export const capabilitiesOf = ({ settings }: Server): object => ({
  tools: { listChanged: true },
  resources: { listChanged: true, subscribe: true },
  logging: {},
  ...(!settings.gateway && { prompts: { listChanged: true }, completions: {} }),
});
