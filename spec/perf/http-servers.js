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
import { defer, finalize, firstValueFrom, map, shareReplay, Subject } from 'rxjs';
import { action, createApp, resource } from 'tesseron-rx';
import { serveHttp } from 'tesseron-rx/mcp';
import { redisBackplane } from 'tesseron-rx/redis';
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

const authenticate = ({ headers }) => ({ id: headers.get('authorization') });

/** Serves the SDK's handler, behind the same check of a token as ours if `checksTokens` is set. */
const listenAsSdk = (handle, checksTokens) =>
  listen(
    toNodeHandler({
      fetch: (request) =>
        checksTokens && !authenticate(request).id
          ? new Response(null, { status: 401 })
          : handle(request),
    }),
  );

function serveOurs({ tools, redisUrl, ...options }) {
  const app = createApp({ id: 'bench', name: 'Bench' });
  app.register(
    ...namesOf(tools).map((name) => action({ name, input, handler: work })),
    action({
      name: 'ask',
      input,
      handler: (value, ctx) => ctx.confirm$('Go on?').pipe(map(() => work(value))),
    }),
    action({ name: 'task', input, task: true, handler: work }),
    action({ name: 'large', handler: () => 'x'.repeat(7_000_000) }),
    ...watchable(),
  );
  const { limits, authenticate } = options;
  const backplane = redisUrl && redisBackplane(redisUrl);
  return firstValueFrom(
    serveHttp(app, { port: 0, health: '/health', authenticate, limits, backplane }).pipe(
      map(({ url }) => url),
      shareReplay(1),
    ),
  );
}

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
  'tesseron-rx': (settings) => serveOurs({ ...settings, authenticate }),
  'no authenticate': serveOurs,
  McpServer: ({ tools, checksTokens }) =>
    listenAsSdk(createMcpHandler(() => sdkServer(tools)).fetch, checksTokens),
  async 'McpServer in a session'({ tools, checksTokens }) {
    const transport = new WebStandardStreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
    });
    await sdkServer(tools).connect(transport);
    return listenAsSdk((request) => transport.handleRequest(request), checksTokens);
  },

  /** No validation and no bookkeeping. */
  'node:http': () =>
    listenForJson((_, res, { id, params }) => {
      res.setHeader('content-type', 'application/json');
      res.end(JSON.stringify({ jsonrpc: '2.0', id, result: toResult(work(params.arguments)) }));
    }),
};
