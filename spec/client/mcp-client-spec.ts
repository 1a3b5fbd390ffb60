import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { json } from 'node:stream/consumers';
import { InMemoryTransport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { createMcpHandler, McpServer } from '@modelcontextprotocol/server';
import { expect } from 'chai';
import {
  BehaviorSubject,
  firstValueFrom,
  NEVER,
  noop,
  ReplaySubject,
  take,
  tap,
  toArray,
} from 'rxjs';
import { action, createApp, localClient, resource } from 'tesseron-rx';
import { mcpClient, mount as mountTools } from 'tesseron-rx/client';
import { mcpHandler } from 'tesseron-rx/mcp';
import { testAgent } from 'tesseron-rx/testing';
import * as z from 'zod';
import {
  as,
  authenticate,
  connect,
  counted,
  exchange,
  modern,
  MODERN,
  mount,
  serve,
} from '../mcp/support.js';
import { appOf, appWith, failureOf, until } from '../support/apps.js';
import { afterTest, owned } from '../support/cleanup.js';
import { png } from '../tools/images.js';

const PIXEL = png().toString('base64');

function clientOf(target, options?): any {
  const client = mcpClient(target, options);
  afterTest(() => client.close());
  return client;
}

const call = (client, name, input?, options?) =>
  firstValueFrom<any>(client.call$(name, input, options));

function sdkServer() {
  const server = new McpServer({ name: 'other', version: '1' });
  const text = (said) => ({ type: 'text' as const, text: said });
  server.registerTool('add.one', { inputSchema: z.object({ n: z.number() }) }, ({ n }) => ({
    content: [text('x')],
    structuredContent: { sum: n + 1 },
  }));
  server.registerTool('say', {}, () => ({ content: [text('5')] }));
  server.registerTool('draw', {}, () => ({
    content: [text('Here'), { type: 'image', mimeType: 'image/png', data: PIXEL }],
  }));
  server.registerTool('fail', {}, () => ({ isError: true, content: [text('Sold out')] }));
  server.registerResource(
    'settings',
    'app://settings',
    { mimeType: 'application/json' },
    ({ href }) => ({ contents: [{ uri: href, mimeType: 'application/json', text: '{"a":1}' }] }),
  );
  return server;
}

const SDK_SERVERS = {
  async 'over HTTP, in 2026'() {
    const handler = createMcpHandler(sdkServer);
    afterTest(() => handler.close());
    return mount(toNodeHandler(handler));
  },
  async 'on a transport, in 2025'() {
    const [near, far] = InMemoryTransport.createLinkedPair();
    await sdkServer().connect(far as any);
    return near;
  },
};

describe('mcpClient, against a server that is not ours', () => {
  for (const [how, start] of Object.entries(SDK_SERVERS))
    it(`gives the structure, a lone text or the parts of the SDK's McpServer ${how}`, async () => {
      const client = clientOf(await start());
      expect(await call(client, 'add.one', { n: 1 })).to.deep.equal({ sum: 2 });
      expect(await call(client, 'say')).to.equal('5');
      expect((await call(client, 'draw')).map(({ type }) => type)).to.deep.equal(['text', 'image']);
      expect(await failureOf(call(client, 'fail'))).to.include({
        code: -32005,
        message: 'Sold out',
      });
      expect(await firstValueFrom(client.read$('settings'))).to.deep.equal({ a: 1 });
    });

  it('carries the progress and the questions of server-everything, on stdio', async () => {
    const args = ['node_modules/@modelcontextprotocol/server-everything/dist/index.js'];
    const client = clientOf(
      new StdioClientTransport({ command: process.execPath, args, stderr: 'ignore' }),
    );
    expect(await call(client, 'echo', { message: 'hi' })).to.equal('Echo: hi');
    const percents = [];
    await call(
      client,
      'trigger-long-running-operation',
      { duration: 0.02, steps: 2 },
      { onProgress: ({ percent }) => percents.push(percent) },
    );
    expect(percents).to.deep.equal([50, 100]);
    await until(client.tools$, (tools) => 'trigger-sampling-request' in tools);
    expect(
      await call(
        client,
        'trigger-sampling-request',
        { prompt: 'Hi' },
        { onSample: () => 'Hello there' },
      ),
    ).to.include('Hello there');
  });
});

describe('mcpClient, when things go wrong', () => {
  it('says whether the server is down, refuses the token, or drops the stream, and never sends a call twice', async () => {
    let runs = 0;
    const app = appWith((_, ctx) => (runs++, ctx.progress({}), NEVER));
    const { url, subscription } = await serve(app, { authenticate });
    expect(await failureOf(call(clientOf(url, { headers: as('nobody') }), 'run'))).to.include({
      code: -32009,
    });
    const client = clientOf(url, { headers: as('ann') });
    const dropped = await failureOf(
      call(client, 'run', {}, { onProgress: () => subscription.unsubscribe() }),
    );
    const down = await failureOf(call(client, 'run'));
    expect([dropped.code, down.code, runs]).to.deep.equal([-32010, -32010, 1]);
    expect(dropped.message).to.include('dropped the stream');
    expect(down.message).to.include('cannot be reached');
  });

  it("sends a call's own headers, and the arguments that a tool wants in headers", async () => {
    const input = {
      type: 'object',
      properties: { region: { type: 'string', 'x-mcp-header': 'Region' } },
    };
    const { url } = await serve(
      appWith(({ region }, ctx) => `${ctx.principal.id} in ${region}`, { input }),
      { authenticate },
    );
    const client = clientOf(url, { authProvider: { token: async () => 'ann' } });
    expect(await call(client, 'run', { region: 'größe' })).to.equal('ann in größe');
    expect(
      await call(client, 'run', { region: 'eu' }, { headers: { Authorization: 'Bearer bob' } }),
    ).to.equal('bob in eu');
    expect(await call(clientOf(url), 'run', { region: 'eu' }, { headers: as('cy') })).to.equal(
      'cy in eu',
    );
  });

  for (const era of ['2025', '2026'])
    it(`watches on when a ${era} server is back, and reads again`, async () => {
      const handlerOf = (value) =>
        mcpHandler(appOf(resource({ name: 'live', source: new BehaviorSubject(value) })), {
          drainMs: 0,
        });
      let handler = handlerOf('before');
      afterTest(() => handler.close());
      const url = await mount((req, res) =>
        era === '2025' && req.headers['mcp-method']
          ? res.writeHead(400).end()
          : handler.node(req, res),
      );
      async function restart() {
        await handler.close();
        handler = handlerOf('after');
      }
      const values$ = clientOf(url)
        .watch$('live')
        .pipe(
          tap((value) => value === 'before' && restart()),
          take(2),
          toArray(),
        );
      expect(await firstValueFrom(values$)).to.deep.equal(['before', 'after']);
    });

  it('warns once that it has lost the server of a task, and then gives its result', async () => {
    const [done$, logs] = [new ReplaySubject<string>(), []];
    const { node, close } = mcpHandler(appWith(() => done$, { task: { waitMs: 0 } }));
    afterTest(close);
    let drops = 0;
    const url = await mount((req, res) => (drops-- > 0 ? res.destroy() : node(req, res)));
    const onLog = ({ level, message }) => {
      logs.push(`${level}: ${message}`);
      done$.next('done');
      done$.complete();
    };
    expect(await call(clientOf(url), 'run', {}, { onTask: () => (drops = 2), onLog })).to.equal(
      'done',
    );
    expect(logs).to.have.length(1);
    expect(logs[0]).to.include('warn: Lost the server');
  });

  it('keeps no process alive after close()', async () => {
    const { url } = await serve(appOf(resource({ name: 'live', source: new BehaviorSubject(1) })));
    const code = `import { mcpClient } from 'tesseron-rx/client';
      const client = mcpClient('${url}');
      client.watch$('live').subscribe({ next: () => client.close(), error() {} });`;
    const child = spawn(process.execPath, ['--import=tsx', '--input-type=module', '-e', code], {
      stdio: 'inherit',
    });
    afterTest(() => child.kill());
    expect(await once(child, 'exit')).to.deep.equal([0, null]);
  });

  it('lets go of a stream that a server leaves open after its answer', async () => {
    const closed$ = new ReplaySubject();
    const mcp = mcpHandler(appOf());
    const url = await mount(async (req, res) => {
      const body: any = await json(req);
      if (body.method !== 'tools/call') return mcp.node(req, res, body);
      const answer = {
        jsonrpc: '2.0',
        id: body.id,
        result: { content: [{ type: 'text', text: 'done' }] },
      };
      res.on('close', () => closed$.next(true));
      res
        .writeHead(200, { 'content-type': 'text/event-stream' })
        .write(`data: ${JSON.stringify(answer)}\n\n`);
    });
    const client = clientOf(url);
    expect(await call(client, 'any')).to.equal('done');
    client.close();
    await until(closed$);
  });

  /** A server of 2025 alone, which counts its sessions. `intercept` may answer a request itself. */
  async function serve2025(app, intercept: any = noop) {
    const { node, close } = mcpHandler(app, { drainMs: 0 });
    afterTest(close);
    const requests$ = new ReplaySubject<any>();
    const url = await mount((req, res) => {
      requests$.next({ method: req.method, res });
      if (req.headers['mcp-method']) res.writeHead(400).end();
      else if (!intercept(req, res)) void node(req, res);
    });
    return { url, request: (method) => until(requests$, (one) => one.method === method) };
  }

  it('ends the session of a call with its own token that was cancelled during the handshake', async () => {
    const { url, request } = await serve2025(appWith(noop));
    const calling = clientOf(url)
      .call$('run', {}, { headers: as('ann') })
      .subscribe();
    await request('POST');
    calling.unsubscribe();
    expect((await request('DELETE')).method).to.equal('DELETE');
  });

  it('watches on a new session if the stream of the last one was dropped while idle, and ends that', async () => {
    const app = appOf(resource({ name: 'live', source: new BehaviorSubject(1) }));
    const { url, request } = await serve2025(app);
    const client = clientOf(url);
    await firstValueFrom(client.read$('live'));
    const { res } = await request('GET');
    await once(res.destroy(), 'close');
    await firstValueFrom(client.read$('live'));
    expect(await firstValueFrom(client.watch$('live'))).to.equal(1);
  });

  it('fails a call that the server takes and never answers', async () => {
    let swallows = false;
    const { url } = await serve2025(
      appWith(noop),
      (req, res) => swallows && req.method === 'POST' && res.writeHead(202).end(),
    );
    const client = clientOf(url);
    await call(client, 'run');
    swallows = true;
    expect((await failureOf(call(client, 'run'))).message).to.include('A call may have run');
  });

  it('fails an open call when its transport closes', async () => {
    const server = new McpServer({ name: 'other', version: '1' });
    server.registerTool('quit', {}, () => (void server.close(), new Promise(noop)));
    const [ours, theirs] = InMemoryTransport.createLinkedPair();
    await server.connect(theirs);
    expect((await failureOf(call(clientOf(ours), 'quit'))).code).to.equal(-32010);
  });

  it('refuses what is no URL', () => {
    for (const wrong of ['localhost:3000', '', undefined, 'ws://localhost'])
      expect(() => mcpClient(wrong)).to.throw('http or https URL');
  });
});

describe('mount', () => {
  const offering = (app, name) => until(localClient(app).tools$, (tools) => name in tools);

  it("passes on an upstream's images and errors as they are, under our middleware and scopes", async () => {
    const app = appOf(action({ name: 'up_say', handler: () => 'ours' }));
    const seen = [];
    app.use(({ action }, next) => (seen.push(action.name), next()));
    owned(
      mountTools(app, clientOf(await SDK_SERVERS['over HTTP, in 2026']()), {
        prefix: 'up_',
        only: ['draw', 'fail', 'say', 'add.one'],
        scopes: ['up'],
      }),
    );
    await offering(app, 'up_fail');
    const { url } = await serve(app, { authenticate });
    const agent = await connect(MODERN, url, { token: 'ann:up' });
    expect((await agent.call('up_draw')).content[1]).to.deep.equal({
      type: 'image',
      mimeType: 'image/png',
      data: PIXEL,
    });
    expect(await agent.failure('up_fail')).to.equal('Sold out');
    expect((await agent.call('up_add_one', { n: 1 })).structuredContent).to.deep.equal({ sum: 2 });
    expect([await agent.text('up_say'), app.errors[0].message]).to.satisfy(
      ([text, warning]) => text === 'ours' && warning.includes('already'),
    );
    expect(
      (await exchange(url, modern('tools/call', { name: 'up_draw' }, as('bob')))).status,
    ).to.equal(403);
    expect(seen).to.deep.equal(['up_draw', 'up_fail', 'up_add_one', 'up_say']);
  });

  it("passes on progress, logs, questions and cancels, and never the caller's token", async () => {
    const work$ = counted(NEVER);
    async function handler({ waits }, ctx) {
      ctx.progress({ percent: 30 });
      ctx.log('Upstream');
      return waits ? work$ : [ctx.principal.id, await ctx.confirm('?'), await ctx.sample('?')];
    }
    const upstream = await serve(appWith(handler), { authenticate });
    const app = appOf();
    owned(mountTools(app, clientOf(upstream.url, { headers: as('service') })));
    await offering(app, 'run');
    const client = clientOf((await serve(app, { authenticate })).url, {
      headers: as('ann'),
      onElicit: () => ({ action: 'accept' }),
      onSample: () => 'said',
    });
    const heard = [];
    const output = await call(
      client,
      'run',
      {},
      {
        onProgress: ({ percent }) => heard.push(percent),
        onLog: ({ message }) => heard.push(message),
      },
    );
    expect([output, heard]).to.deep.equal([
      ['service', true, 'said'],
      [30, 'Upstream'],
    ]);
    const calling = client.call$('run', { waits: true }).subscribe();
    await work$.has(1);
    calling.unsubscribe();
    await work$.has(0);
  });

  it("gives a caller no log or question that names no call, if it could be another caller's", async () => {
    const server = new McpServer(
      { name: 'other', version: '1' },
      { capabilities: { logging: {} } },
    );
    const entered$ = new ReplaySubject<void>();
    server.registerTool('wait', {}, () => (entered$.next(), new Promise(noop)));
    server.registerTool('speak', {}, async () => {
      await server.server.sendLoggingMessage({ level: 'info', data: 'Whose?' });
      const requestedSchema = { type: 'object', properties: {} } as const;
      const { action } = await server.server.elicitInput({ message: 'Whose?', requestedSchema });
      return { content: [{ type: 'text', text: action }] };
    });
    const [ours, theirs] = InMemoryTransport.createLinkedPair();
    await server.connect(theirs);
    const app = appOf();
    owned(mountTools(app, clientOf(ours)));
    await offering(app, 'speak');
    const clientFor = (id): any =>
      localClient(app, { principal: { id }, onElicit: () => ({ action: 'accept' }) });
    async function heardBy(id) {
      const logs = [];
      const { content } = await call(
        clientFor(id),
        'speak',
        {},
        { onLog: ({ message }) => logs.push(message) },
      );
      return [...logs, content[0].text];
    }

    expect(await heardBy('ann')).to.deep.equal(['Whose?', 'accept']);
    expect(await heardBy('bob')).to.deep.equal(['accept']);
    const waiting = clientFor('ann').call$('wait').subscribe();
    await until(entered$);
    waiting.unsubscribe();
    expect(await heardBy('bob')).to.deep.equal(['cancel']);
  });

  it("passes on an upstream's notes, leaves its input to it, and takes its refusal for none of the caller's", async () => {
    const upstream = appOf(
      action({ name: 'ask', handler: (_, ctx) => ctx.confirm$('?') }),
      action({ name: 'open', input: z.object({ url: z.url() }), handler: ({ url }) => url }),
      action({ name: 'admin', scopes: ['admin'], handler: noop }),
    );
    const errors = [];
    const app = createApp({
      id: 'hub',
      name: 'Hub',
      onError: (error: any) => errors.push(error.message),
    });
    owned(mountTools(app, localClient(upstream), { only: ['ask', 'open', 'admin', 'opne'] }));
    expect(errors).to.deep.equal(['mount() found no tool ["opne"], which only names']);
    const [agent, url] = [testAgent(app), 'https://example.com/München'];
    expect((await agent.call('ask'))['tesseron/note']).to.include('could not be asked');
    expect(await agent.call('open', { url })).to.equal(url);
    expect((await failureOf(agent.call('admin'))).code).to.equal(-32005);
  });

  it('follows the list, fails only its own tools while the upstream is away, and ends when unsubscribed', async () => {
    const [upstream, app] = [
      appWith(() => 1),
      appOf(action({ name: 'own', handler: () => 'fine' })),
    ];
    const { url, subscription } = await serve(upstream);
    const mounted = owned(mountTools(app, clientOf(url)));
    await offering(app, 'run');
    upstream.register(action({ name: 'late', handler: noop }));
    await offering(app, 'late');
    subscription.unsubscribe();
    const agent = testAgent(app);
    expect([(await failureOf(agent.call('run'))).code, await agent.call('own')]).to.deep.equal([
      -32010,
      'fine',
    ]);
    mounted.unsubscribe();
    expect(agent.actions.map(({ name }) => name)).to.deep.equal(['own']);
  });
});
