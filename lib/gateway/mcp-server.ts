import {
  Server,
  type CallToolRequest,
  type CallToolResult,
  type InputRequiredResult,
  type ProtocolEra,
  type ServerContext,
} from '@modelcontextprotocol/server';
import { noop, Subscription } from 'rxjs';
import { VERSION } from '../node/version.js';
import { clientOf, toMcpLog } from './client.js';
import type { Gateway } from './gateway.js';
import { legacyCall } from './legacy-call.js';
import { runAction } from './run-action.js';
import { toToolError, toToolResult } from './tool-results.js';

const INSTRUCTIONS =
  "Drives apps that are running on the user's machine. An app shows the user a claim code: ask for it, and give it to " +
  "tesseron__claim_session. The app's actions then become tools, and its state becomes resources.";

/** The gateway as an MCP server of one era. */
export function mcpServer(gateway: Gateway, era: ProtocolEra): Server {
  const { apps, resources } = gateway;
  const server = new Server(
    { name: 'tesseron-rx', version: VERSION },
    {
      instructions: INSTRUCTIONS,
      capabilities: {
        tools: { listChanged: true },
        resources: { listChanged: true, subscribe: true },
        logging: {},
      },
    },
  );
  const ready = (request: ServerContext): Promise<void> =>
    gateway.useBy(clientOf(server, request)).settled();

  async function callTool(
    { name, arguments: input = {} }: CallToolRequest['params'],
    request: ServerContext,
  ): Promise<CallToolResult | InputRequiredResult> {
    const state = request.mcpReq.requestState<string>();
    if (era === 'modern' && state !== undefined)
      return gateway.modernCalls.resume(name, request, state);
    const client = clientOf(server, request);
    const pairing = gateway.useBy(client);
    if (!gateway.hasActionTool(name)) await pairing.settled();
    const outcome = await gateway.resolveTool(name, input, pairing);
    if ('output' in outcome) return toToolResult(outcome.output);
    request.mcpReq.signal.throwIfAborted();
    const run = runAction(outcome, client.capabilities, gateway.depth);
    return era === 'modern'
      ? gateway.modernCalls.start(name, request, run)
      : legacyCall(server, request, run);
  }

  server.setRequestHandler('tools/call', ({ params }, request) =>
    callTool(params, request).catch(toToolError),
  );
  server.setRequestHandler('tools/list', (_, request) =>
    ready(request).then(() => ({ tools: gateway.listTools() })),
  );
  server.setRequestHandler('resources/list', (_, request) =>
    ready(request).then(() => ({ resources: resources.list() })),
  );
  server.setRequestHandler('resources/templates/list', () => ({ resourceTemplates: [] }));
  server.setRequestHandler('resources/read', ({ params }, request) =>
    ready(request).then(() => resources.read(params.uri)),
  );

  const lifetime = new Subscription();
  server.onclose = () => lifetime.unsubscribe();
  lifetime.add(apps.actionsChanged$.subscribe(() => void server.sendToolListChanged().catch(noop)));
  lifetime.add(
    apps.resourcesChanged$.subscribe(() => void server.sendResourceListChanged().catch(noop)),
  );
  lifetime.add(
    resources.updated$.subscribe((uri) => void server.sendResourceUpdated({ uri }).catch(noop)),
  );
  if (era === 'modern') return server;

  const watches = new Map<string, Subscription>();
  server.setRequestHandler('resources/subscribe', async ({ params: { uri } }, request) => {
    await ready(request);
    resources.assertSubscribable(uri);
    if (!watches.has(uri)) watches.set(uri, resources.watch(uri));
    return {};
  });
  server.setRequestHandler('resources/unsubscribe', ({ params: { uri } }) => {
    watches.get(uri)?.unsubscribe();
    watches.delete(uri);
    return {};
  });
  lifetime.add(
    apps.logs$.subscribe(
      ([logger, entry]) =>
        void server.sendLoggingMessage({ ...toMcpLog(entry), logger }).catch(noop),
    ),
  );
  server.oninitialized = () => {
    // The 1.x client ignores the cancellation of request 0, so no question may get that id.
    server.ping().catch(noop);
    gateway.useBy(clientOf(server));
  };
  return server;
}
