import type { IncomingMessage, ServerResponse } from 'node:http';
import { internalsOf, type App } from '../../core/app/app.js';
import { reportUnknownOptions } from '../../util/unknown-options.js';
import { Endpoint } from './endpoint.js';
import { answerFetch } from './fetch-adapter.js';
import { answerNode } from './node-adapter.js';
import { OPTION_NAMES, type McpOptions } from './options.js';

/** An app's MCP endpoint, to mount on a server of your own. */
export interface McpHandler {
  /** For runtimes and frameworks that speak `fetch`. It cannot see who its peer is. */
  readonly fetch: (request: Request) => Promise<Response>;
  /** For `node:http`, Express and Fastify. It resolves when the response has ended. */
  readonly node: (req: IncomingMessage, res: ServerResponse, parsedBody?: unknown) => Promise<void>;
  /** Takes no new calls, lets open ones finish for `drainMs`, and cancels the rest. */
  readonly close: () => Promise<void>;
}

/**
 * Makes an MCP endpoint of the app. It throws if an option is not valid.
 *
 * ```ts
 * const mcp = mcpHandler(app, { authenticate });
 * server.all('/mcp', (req, res) => mcp.node(req, res, req.body));
 * ```
 */
export function mcpHandler(app: App, options: McpOptions = {}): McpHandler {
  reportUnknownOptions('mcpHandler()', options, OPTION_NAMES, internalsOf(app).onError);
  const endpoint = new Endpoint(app, options);
  return {
    fetch: (request) => answerFetch(endpoint, request),
    node: (req, res, parsedBody) => answerNode(endpoint, req, res, parsedBody),
    close: () => endpoint.drain(),
  };
}
