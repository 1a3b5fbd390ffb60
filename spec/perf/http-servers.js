// The HTTP contenders. Each takes a number of tools, and gives the URL that it listens at.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { toNodeHandler } from '@modelcontextprotocol/node';
import {
  createMcpHandler,
  McpServer,
  WebStandardStreamableHTTPServerTransport,
} from '@modelcontextprotocol/server';
import { defer, finalize, Subject } from 'rxjs';
import { action, createApp, resource } from 'tesseron-rx';
import { serveHttp } from 'tesseron-rx/mcp';
import { input, work } from './work.js';

const namesOf = (tools) => Array.from({ length: tools }, (_, index) => `tool_${index}`);

const toResult = (output) => ({
  content: [{ type: 'text', text: JSON.stringify(output) }],
  structuredContent: output,
});

async function listen(handler) {
  const server = createServer({ keepAliveTimeout: 0 }, handler);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return `http://127.0.0.1:${server.address().port}/mcp`;
}

const listenForJson = (answer) =>
  listen((req, res) => {
    const chunks = [];
    req.on('data', (chunk) => chunks.push(chunk));
    req.on('end', () => answer(req, res, JSON.parse(Buffer.concat(chunks))));
  });

function sdkServer(tools) {
  const server = new McpServer({ name: 'direct', version: '1.0.0' });
  for (const name of namesOf(tools))
    server.registerTool(name, { inputSchema: input }, (value) => toResult(work(value)));
  return server;
}

/** The SDK at its fastest, fed as we feed it: the body is parsed, and the answer written whole. */
const listenTuned = (handle) =>
  listenForJson(async ({ url, method, headers }, res, parsedBody) => {
    const request = new Request(`http://${headers.host}${url}`, { method, headers });
    const response = await handle(request, { parsedBody });
    res.statusCode = response.status;
    res.setHeaders(response.headers).end(await response.text());
  });

/** `touch` makes the resource emit, and gives the number of its watchers. */
function watchable() {
  const changes$ = new Subject();
  let watchers = 0;
  const source = defer(() => (watchers++, changes$.pipe(finalize(() => watchers--))));
  return [
    resource({ name: 'state', uri: 'bench://state', source }),
    action({ name: 'touch', handler: () => (changes$.next(1), { watchers }) }),
  ];
}

export const servers = {
  'tesseron-rx'({ tools, limits }) {
    const app = createApp({ id: 'bench', name: 'Bench' });
    app.register(...namesOf(tools).map((name) => action({ name, input, handler: work })));
    app.register(...watchable());
    const authenticate = ({ headers }) => ({ id: headers.get('authorization') });
    return new Promise((resolve) =>
      serveHttp(app, { port: 0, authenticate, limits }).subscribe(({ url }) => resolve(url)),
    );
  },

  McpServer: ({ tools }) => listen(toNodeHandler(createMcpHandler(() => sdkServer(tools)))),

  'tuned McpServer': ({ tools }) => listenTuned(createMcpHandler(() => sdkServer(tools)).fetch),

  async 'McpServer in a session'({ tools }) {
    const transport = new WebStandardStreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
    });
    await sdkServer(tools).connect(transport);
    return listen(toNodeHandler({ fetch: (request) => transport.handleRequest(request) }));
  },

  /** No validation and no bookkeeping. */
  'node:http': () =>
    listenForJson((_, res, { id, params }) => {
      res.setHeader('content-type', 'application/json');
      res.end(JSON.stringify({ jsonrpc: '2.0', id, result: toResult(work(params.arguments)) }));
    }),
};
