import {
  Server,
  type ProtocolEra,
  type ServerCapabilities,
  type ServerContext,
} from '@modelcontextprotocol/server';
import { clientOf } from './client.js';
import { LegacyNotices } from './legacy-notices.js';
import { complete, getPrompt, listPrompts } from './prompts.js';
import { readResource } from './read-resource.js';
import { listResources, listTemplates } from './resource-list.js';
import type { ServedRequest } from './served-request.js';
import type { Service } from './service.js';
import type { ServedApps } from './settings.js';
import { callTool, listTools } from './tools.js';
import type { Visitor } from './visitor.js';

const CAPABILITIES: ServerCapabilities = {
  tools: { listChanged: true },
  resources: { listChanged: true, subscribe: true },
  logging: {},
};
const WITH_PROMPTS = { ...CAPABILITIES, prompts: { listChanged: true }, completions: {} };

/** What differs between stdio and HTTP. */
export interface WayIn {
  readonly visitorOf: (request: ServerContext) => Visitor;
  /** The revisions that it serves, unless the SDK's entry point sets them. */
  readonly revisions?: string[];
  readonly reportsHandled?: () => Promise<void>;
}

/** The SDK's server for one connection, session or request. It keeps nothing of its own. */
export function mcpServer(service: Service, era: ProtocolEra, wayIn: WayIn): Server {
  const { info, instructions, servesPrompts, openTelemetry = false, warn } = service.settings;
  const server = new Server(info, {
    capabilities: servesPrompts ? WITH_PROMPTS : CAPABILITIES,
    openTelemetry,
    supportedProtocolVersions: wayIn.revisions,
    ...(instructions !== undefined && { instructions }),
  });
  const served = (request: ServerContext): ServedRequest => ({
    service,
    era,
    request,
    visitor: wayIn.visitorOf(request),
    client: clientOf(server, request),
    reportsHandled: wayIn.reportsHandled,
  });
  const ready = async (request: ServerContext): Promise<ServedRequest> => {
    await service.settings.onUse?.(clientOf(server, request));
    return served(request);
  };

  server.setRequestHandler('tools/call', ({ params }, request) =>
    callTool(served(request), params),
  );
  server.setRequestHandler('tools/list', async (_, request) => ({
    tools: listTools(await ready(request)),
  }));
  server.setRequestHandler('resources/list', async (_, request) => ({
    resources: listResources((await ready(request)).visitor.apps, warn),
  }));
  server.setRequestHandler('resources/templates/list', (_, request) => ({
    resourceTemplates: listTemplates(wayIn.visitorOf(request).apps),
  }));
  server.setRequestHandler('resources/read', async ({ params }, request) =>
    readResource(await ready(request), params.uri),
  );
  if (!servesPrompts) return server;

  server.setRequestHandler('prompts/list', (_, request) => ({
    prompts: listPrompts(served(request)),
  }));
  server.setRequestHandler('prompts/get', ({ params }, request) =>
    getPrompt(served(request), params),
  );
  server.setRequestHandler('completion/complete', ({ params }, request) =>
    complete(served(request), params),
  );
  return server;
}

/** A server for a 2025 client, with the notices that last until it closes. */
export function legacyServer(
  service: Service,
  apps: ServedApps,
  wayIn: WayIn,
): { server: Server; notices: LegacyNotices } {
  const server = mcpServer(service, 'legacy', wayIn);
  const notices = new LegacyNotices(server, service, apps);
  server.onclose = () => notices.unsubscribe();
  server.setRequestHandler('resources/subscribe', async ({ params }, request) => {
    await service.settings.onUse?.(clientOf(server, request));
    notices.subscribe(params.uri, wayIn.visitorOf(request));
    return {};
  });
  server.setRequestHandler('resources/unsubscribe', ({ params }) => {
    notices.forget(params.uri);
    return {};
  });
  return { server, notices };
}
