import {
  CLIENT_CAPABILITIES_META_KEY,
  CLIENT_INFO_META_KEY,
  type ClientCapabilities,
  type Implementation,
  type InputRequest,
  type LoggingLevel,
  type Server,
  type ServerContext,
} from '@modelcontextprotocol/server';
import type { Observable } from 'rxjs';
import type { LogEntry } from '../protocol/host-shapes.js';
import { ALL_CAPABILITIES, type AgentProfile } from '../protocol/shapes.js';
import { wellFormedCopy } from '../tools/well-formed.js';

/** Puts a request to the client, in whichever way its era has. Unsubscribing withdraws it. */
export type Ask = (request: InputRequest) => Observable<unknown>;

/** How one call reaches the MCP client. Each era has its own way. */
export interface ClientLine {
  readonly ask: Ask;
  /** Runs `report` with the request that is open now, or with the next one. */
  withRequest(report: (request: ServerContext) => void): void;
}

/** A call, ready to run on a line. It emits its one result, or fails with a JSON-RPC error. */
export type PreparedCall<Result> = (line: ClientLine) => Observable<Result>;

/** A legacy client says who it is once; a modern one says so with each request. */
export function clientOf(server: Server, request?: ServerContext): AgentProfile {
  const envelope = request?.mcpReq.envelope as Record<string, unknown> | undefined;
  const info =
    (envelope?.[CLIENT_INFO_META_KEY] as Implementation | undefined) ?? server.getClientVersion();
  const { sampling, elicitation } =
    (envelope?.[CLIENT_CAPABILITIES_META_KEY] as ClientCapabilities | undefined) ??
    server.getClientCapabilities() ??
    {};
  return {
    agent: { id: info?.name ?? 'mcp-client', name: info?.title ?? info?.name ?? 'MCP client' },
    capabilities: {
      ...ALL_CAPABILITIES,
      sampling: !!sampling,
      elicitation: !!elicitation && (!!elicitation.form || !elicitation.url),
    },
  };
}

export const toMcpLog = ({
  level,
  message,
  meta,
}: LogEntry): { level: LoggingLevel; data: unknown } => ({
  level: level === 'warn' ? 'warning' : level,
  data: wellFormedCopy(meta === undefined ? message : { message, meta }),
});
