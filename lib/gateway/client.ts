import {
  CLIENT_CAPABILITIES_META_KEY,
  CLIENT_INFO_META_KEY,
  type CallToolResult,
  type ClientCapabilities,
  type Implementation,
  type LoggingLevel,
  type Server,
  type ServerContext,
} from '@modelcontextprotocol/server';
import { noop, type Observable } from 'rxjs';
import type { AgentProfile } from '../protocol/shapes.js';
import type { LogEntry } from '../protocol/host-shapes.js';
import { ALL_CAPABILITIES, type Capabilities } from '../protocol/shapes.js';
import type { Ask } from './questions.js';
import type { McpProgress } from './rising-progress.js';

/** How one call reaches the MCP client. Each era has its own way. */
export interface ClientLine {
  readonly ask: Ask;
  /** Runs `report` with the request that is open now, or with the next one. */
  withRequest(report: (request: ServerContext) => void): void;
}

/** A call, ready to run on a line. It emits its one result, and never errors. */
export type Run = (line: ClientLine) => Observable<CallToolResult>;

/** A legacy client says who it is once; a modern one says so with each request. */
export function clientOf(server: Server, request?: ServerContext): AgentProfile {
  const envelope = request?.mcpReq.envelope as Record<string, unknown> | undefined;
  const info =
    (envelope?.[CLIENT_INFO_META_KEY] as Implementation | undefined) ?? server.getClientVersion();
  const offers =
    (envelope?.[CLIENT_CAPABILITIES_META_KEY] as ClientCapabilities | undefined) ??
    server.getClientCapabilities();
  const { sampling, elicitation } = offers ?? {};
  const capabilities: Capabilities = {
    ...ALL_CAPABILITIES,
    sampling: !!sampling,
    elicitation: !!elicitation && (!!elicitation.form || !elicitation.url),
  };
  return {
    agent: { id: info?.name ?? 'mcp-client', name: info?.title ?? info?.name ?? 'MCP client' },
    capabilities,
  };
}

export const toMcpLog = ({
  level,
  message,
  meta,
}: LogEntry): { level: LoggingLevel; data: unknown } => ({
  level: level === 'warn' ? 'warning' : level,
  data: meta === undefined ? message : { message, meta },
});

export function sendProgress({ mcpReq }: ServerContext, progress: McpProgress): void {
  const progressToken = mcpReq._meta?.progressToken;
  if (progressToken !== undefined)
    mcpReq
      .notify({ method: 'notifications/progress', params: { progressToken, ...progress } })
      .catch(noop);
}
