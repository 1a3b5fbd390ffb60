import { once } from 'node:events';
import { createServer, request as httpRequest } from 'node:http';
import { PassThrough } from 'node:stream';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { Client as OldClient } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport as OldTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import {
  CreateMessageRequestSchema,
  ElicitRequestSchema,
} from '@modelcontextprotocol/sdk/types.js';
import { createInterface } from 'node:readline';
import { expect } from 'chai';
import { defer, finalize, noop, BehaviorSubject, ReplaySubject } from 'rxjs';
import sinon from 'sinon';
import { serveHttp } from 'tesseron-rx/mcp';
import { internalsOf } from '../../lib/core/app/app.js';
import { onStdio$ } from '../../lib/mcp/node/stdio.js';
import { ownSession } from '../../lib/mcp/own-server.js';
import { until } from '../support/apps.js';
import { afterTest, owned } from '../support/cleanup.js';

export const [OLD, LEGACY, MODERN] = ['sdk 1', 'client 2, legacy', 'client 2, modern'];
export const CLIENTS = [OLD, LEGACY, MODERN];
const REVISION = '2026-07-28';
const INFO = { name: 'spec-agent', title: 'Spec agent', version: '1.0.0' };
const CAPABLE = { sampling: {}, elicitation: { form: {} } };

export const textOf = (result) => result.content.map((block) => block.text ?? '').join('');
export const settled = (app) =>
  until(app.events$, ({ type }) => type === 'settled') as Promise<any>;
export const started = (app) =>
  until(app.events$, ({ type }) => type === 'started') as Promise<any>;

/** A token is a principal's id, and after a colon its scopes. */
export function authenticate(request) {
  const [, id, scopes] =
    /^Bearer (\w+)(?::(.*))?$/.exec(request.headers.get('authorization')) ?? [];
  return id && id !== 'nobody' ? { id, scopes: scopes?.split(',') ?? [] } : undefined;
}

/** A source that tells how many subscribers it has. */
export function counted(source$) {
  const count$ = new BehaviorSubject(0);
  const counted$ = defer(() => {
    count$.next(count$.value + 1);
    return source$.pipe(finalize(() => count$.next(count$.value - 1)));
  });
  return Object.assign(counted$, { count$, has: (n) => until(count$, (count) => count === n) });
}

export function serve(app, options = {}): Promise<any> {
  return new Promise((resolve, reject) => {
    let complete;
    const completed = new Promise((resolveCompleted) => (complete = resolveCompleted));
    const subscription = owned(
      serveHttp(app, { port: 0, ...options }).subscribe({
        next: ({ url }) => resolve({ url, subscription, completed }),
        error: reject,
        complete,
      }),
    );
  });
}

async function agentOn(kind, transport, capabilities: any = CAPABLE) {
  const [isOld, isModern] = [kind === OLD, kind === MODERN];
  const era = isModern ? { versionNegotiation: { mode: { pin: REVISION } } } : {};
  const client: any = new (isOld ? OldClient : Client)(INFO, { capabilities, ...era } as any);
  const heard$ = new ReplaySubject<any>();
  const heard = [];
  heard$.subscribe((notification) => heard.push(notification));
  client.fallbackNotificationHandler = async (notification) => heard$.next(notification);
  if (capabilities.sampling)
    client.setRequestHandler(
      isOld ? CreateMessageRequestSchema : 'sampling/createMessage',
      async ({ params }) => ({
        model: 'scripted',
        role: 'assistant',
        content: { type: 'text', text: await agent.onSample(params.messages[0].content.text) },
      }),
    );
  if (capabilities.elicitation)
    client.setRequestHandler(
      isOld ? ElicitRequestSchema : 'elicitation/create',
      ({ params }, context) => agent.onElicit(params, context.signal ?? context.mcpReq.signal),
    );
  const agent: any = {
    client,
    transport,
    heard,
    /** The params of the first such notification, past or future. */
    hears: async (name) =>
      ((await until(heard$, ({ method }) => method === `notifications/${name}`)) as any).params,
    call(name, input = {}, options = {}) {
      const _meta = isModern ? { 'io.modelcontextprotocol/logLevel': 'debug' } : {};
      const params = { name, arguments: input, _meta };
      return isOld ? client.callTool(params, undefined, options) : client.callTool(params, options);
    },
    async text(name, input?, options?) {
      const result = await agent.call(name, input, options);
      expect(result.isError, textOf(result)).not.to.be.true;
      return textOf(result);
    },
    async failure(name, input?) {
      const result = await agent.call(name, input);
      expect(result.isError, textOf(result)).to.be.true;
      return textOf(result);
    },
    toolNames: async () => (await client.listTools()).tools.map(({ name }) => name),
    read: async (uri) => (await client.readResource({ uri })).contents[0],
    /** Resolves to the function that unsubscribes. */
    async subscribe(uri) {
      if (isModern) {
        const listening = await client.listen({ resourceSubscriptions: [uri] });
        return () => listening.close();
      }
      await client.subscribeResource({ uri });
      return () => client.unsubscribeResource({ uri });
    },
    listen: () =>
      isModern &&
      client.listen({
        toolsListChanged: true,
        resourcesListChanged: true,
        promptsListChanged: true,
      }),
  };
  await client.connect(transport);
  afterTest(() => client.close());
  return agent;
}

/** A real client over HTTP. Set `onSample` and `onElicit` to play the model and the user. */
export async function connect(
  kind,
  url,
  { token = undefined, capabilities = undefined, fetch: fetchBy = fetch }: any = {},
) {
  let onListening;
  const listening = new Promise((resolve) => (onListening = resolve));
  const transport = new (kind === OLD ? OldTransport : StreamableHTTPClientTransport)(
    new URL(url),
    {
      requestInit: { headers: token ? { authorization: `Bearer ${token}` } : {} },
      async fetch(target, init) {
        const response = await fetchBy(target, init);
        if (init?.method === 'GET') onListening();
        return response;
      },
    },
  );
  const agent = await agentOn(kind, transport, capabilities);
  if (kind !== MODERN) await listening;
  return agent;
}

/** The stdio server on a pair of streams, driven message by message. */
export function openStdio(app, { session = undefined, ...limits }: any = {}) {
  const [input, output] = [new PassThrough(), new PassThrough()];
  const received$ = new ReplaySubject<any>();
  const received = [];
  received$.subscribe((message) => received.push(message));
  const lines = createInterface(output).on('line', (line) => received$.next(JSON.parse(line)));
  const subscription = owned(
    onStdio$(
      session ?? ((handled$) => ownSession(app, { limits, handled$ })),
      internalsOf(app).onError,
      { input, output },
    ).subscribe(),
  );
  const send = (message) => input.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  const find = (test) => until(received$, test) as Promise<any>;
  let ids = 0;
  function request(method, params = {}) {
    const id = `r${ids++}`;
    send({ id, method, params });
    return find((message) => message.id === id);
  }
  async function initialize() {
    await request('initialize', initializeParams);
    send({ method: 'notifications/initialized' });
  }
  return { input, lines, received, received$, subscription, send, find, request, initialize };
}

/** A real client on the stdio server's streams. */
export function connectStdio(kind, app, { capabilities = undefined, ...settings } = {}) {
  const stdio = openStdio(app, settings);
  const transport: any = {
    start: async () => void stdio.received$.subscribe((message) => transport.onmessage(message)),
    send: async (message) => void stdio.send(message),
    close: async () => (stdio.input.end(), transport.onclose?.()),
  };
  return agentOn(kind, transport, capabilities);
}

export const initializeParams = {
  protocolVersion: '2025-11-25',
  capabilities: CAPABLE,
  clientInfo: INFO,
};

export const modernParams = (params: any = {}) => ({
  ...params,
  _meta: {
    'io.modelcontextprotocol/protocolVersion': REVISION,
    'io.modelcontextprotocol/clientInfo': INFO,
    'io.modelcontextprotocol/clientCapabilities': CAPABLE,
    ...params._meta,
  },
});

export const POST_HEADERS = {
  'content-type': 'application/json',
  accept: 'application/json, text/event-stream',
};

/** A 2026 request, as `fetch` and `send` take it. */
export const modern = (method, params: any = {}, headers = {}) => ({
  method: 'POST',
  headers: {
    ...POST_HEADERS,
    'mcp-protocol-version': REVISION,
    'mcp-method': method,
    ...((params.name ?? params.uri) && { 'mcp-name': params.name ?? params.uri }),
    ...headers,
  },
  body: JSON.stringify({ jsonrpc: '2.0', id: 1, method, params: modernParams(params) }),
});

export const legacy = (message, headers = {}) => ({
  method: 'POST',
  headers: { ...POST_HEADERS, ...headers },
  body: JSON.stringify({ jsonrpc: '2.0', ...message }),
});

export const as = (token) => ({ authorization: `Bearer ${token}` });

/** One HTTP request, with any headers. It resolves with the head of the response. */
export function send(url, { method = 'GET', headers = {}, body = undefined } = {}): Promise<any> {
  let drop;
  const answered = new Promise((resolve, reject) => {
    const request = httpRequest(url, { method, headers, agent: false }, (response) => {
      const messages$ = new ReplaySubject<any>();
      const messages = [];
      messages$.subscribe((message) => messages.push(message));
      createInterface(response.on('error', noop))
        .on('error', noop)
        .on(
          'line',
          (line) => line.includes('{') && messages$.next(JSON.parse(line.replace(/^data: /, ''))),
        );
      const ended = new Promise((resolveEnded) => response.once('close', resolveEnded));
      resolve({
        status: response.statusCode,
        headers: response.headers,
        response,
        messages,
        ended,
        drop,
        find: (test) => until(messages$, test),
        last: () => ended.then(() => messages.at(-1)),
      });
    });
    drop = () => request.destroy();
    afterTest(drop);
    request.on('error', reject).end(body);
  });
  return Object.assign(answered, { drop });
}

/** The status of a request, and the JSON-RPC message that ends its answer. */
export async function exchange(url, init) {
  const { status, headers, last } = await send(url, init);
  return { status, headers, ...(await last()) };
}

/** Opens a 2025 session, and gives the headers of its requests. */
export async function openSession(url, headers = {}) {
  const initialize = { id: 0, method: 'initialize', params: initializeParams };
  const opened = await exchange(url, legacy(initialize, headers));
  const session = { ...headers, 'mcp-session-id': opened.headers['mcp-session-id'] };
  await exchange(url, legacy({ method: 'notifications/initialized' }, session));
  return session;
}

/** A server of the test's own, and the URL of its `/mcp`. */
export async function mount(listener) {
  const server = createServer(listener).listen(0, '127.0.0.1');
  afterTest(() => server.close().closeAllConnections());
  await once(server, 'listening');
  return `http://127.0.0.1:${(server.address() as any).port}/mcp`;
}

/** Fakes the timers of sessions, kept results and silences. */
export function fakeTimers() {
  const clock = sinon.useFakeTimers({
    toFake: ['setTimeout', 'clearTimeout', 'setInterval', 'clearInterval'],
    shouldClearNativeTimers: true,
  });
  afterTest(() => clock.restore());
  return clock;
}

export const callOf = (name, input = {}, id = 1) => ({
  id,
  method: 'tools/call',
  params: { name, arguments: input },
});
