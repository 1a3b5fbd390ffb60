import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Observable } from 'rxjs';
import { internalsOf, type App } from '../core/app/app.js';
import { contained } from '../util/operators/contain.js';
import { reportUnknownOptions } from '../util/unknown-options.js';
import { HttpEndpoint } from './http/endpoint.js';
import { answerFetch } from './http/fetch-adapter.js';
import { MCP_OPTION_NAMES, type McpOptions } from './http/options.js';
import { answerNode } from './node/node-adapter.js';

/** An app's MCP endpoint, to mount on a server of your own. */
export interface McpHandler {
  /** For runtimes and frameworks that speak `fetch`. It cannot see who its peer is, so it needs `authenticate`. */
  readonly fetch: (request: Request) => Promise<Response>;
  /** For `node:http`, Express and Fastify. It resolves when the response has ended. */
  readonly node: (req: IncomingMessage, res: ServerResponse, parsedBody?: unknown) => Promise<void>;
  /** Takes no new calls, lets open ones finish for `drainMs`, and cancels the rest. */
  readonly close: () => Promise<void>;
  /** Whether a balancer should send requests here: now, and after each change. It ends in `false`. */
  readonly ready$: Observable<boolean>;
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
  reportUnknownOptions('mcpHandler()', options, MCP_OPTION_NAMES, internalsOf(app).onError);
  const endpoint = new HttpEndpoint(app, options);
  // A replica works on tasks from its start, whether or not a request comes.
  if (options.backplane) endpoint.start();
  return {
    fetch: (request) => answerFetch(endpoint, request),
    node: (req, res, parsedBody) => answerNode(endpoint, req, res, { parsedBody }),
    close: () => endpoint.shutdown.stop(),
    ready$: contained(endpoint.ready$, internalsOf(app).onError),
  };
}
