import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { expect } from 'chai';
import { NEVER, Subject } from 'rxjs';
import { action, resource } from 'tesseron-rx';
import { localHandle } from '../../../lib/core/app/app.js';
import { STREAM_LIMITS } from '../../../lib/mcp/limits.js';
import { Server } from '../../../lib/mcp/server.js';
import { streamSession } from '../../../lib/mcp/session.js';
import { appOf, appWith } from '../../support/apps.js';
import { bundled } from '../../support/bundled.js';
import { afterTest } from '../../support/cleanup.js';
import {
  callOf,
  counted,
  fakeTimers,
  initializeParams,
  modernParams,
  openStdio,
  settled,
  textOf,
} from '../support.js';

const HUGE = 'x'.repeat(11 * 2 ** 20);
const turn = () => new Promise(setImmediate);

describe('MCP on stdio', () => {
  it('is served by a process as its principal, and the process ends with stdin', async () => {
    const script = fileURLToPath(new URL('stdio-app.ts', import.meta.url));
    const child = spawn(process.execPath, [bundled(script)], {
      env: { ...process.env, TESSERON_RESULT_CHARS: '1,000' },
      stdio: ['pipe', 'pipe', 'inherit'],
    });
    afterTest(() => child.kill());
    const lines = createInterface(child.stdout);
    const ask = async (message) => {
      child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\r\n\n`);
      return JSON.parse((await once(lines, 'line'))[0]).result;
    };
    expect(await ask({ id: 0, method: 'initialize', params: initializeParams })).to.deep.include({
      serverInfo: { name: 'shop', title: 'Shop', version: '2.0.0' },
      instructions: 'Sells things',
    });
    expect(textOf(await ask(callOf('who')))).to.equal('{"id":"ann"}');
    expect(textOf(await ask(callOf('long')))).to.include('The result is cut');
    child.stdin.end();
    expect(await once(child, 'exit')).to.deep.equal([0, null]);
  }).timeout(30_000);

  const params = { name: 'run', arguments: { id: 1, text: HUGE, inner: { id: 2 } } };
  for (const [where, message] of Object.entries({
    first: { jsonrpc: '2.0', id: 'a"b', method: 'tools/call', params },
    last: { method: 'tools/call', params, jsonrpc: '2.0', id: 7 },
    'nearly last': { params, id: 7, method: 'tools/call', jsonrpc: '2.0' },
  }))
    it(`refuses an 11 MiB call whose id comes ${where}, naming the limit, and goes on`, async () => {
      const { initialize, input, find, request } = openStdio(appWith(() => 'fine'));
      await initialize();
      const line = Buffer.from(`${JSON.stringify(message)}\n`);
      for (let at = 0; at < line.length; at += 65_536) input.write(line.subarray(at, at + 65_536));
      const { error } = await find(({ id }) => id === message.id);
      expect(error.message).to.include('11.0 MiB, and the limit is 10 MiB');
      expect(textOf((await request('tools/call', { name: 'run' })).result)).to.equal('fine');
    });

  it('fails the question whose answer is too large', async () => {
    const { initialize, send, find, request } = openStdio(appWith((_, ctx) => ctx.sample$('?')));
    await initialize();
    const call = request('tools/call', { name: 'run' });
    const { id } = await find(({ method }) => method === 'sampling/createMessage');
    send({ id, result: { content: { type: 'text', text: HUGE } } });
    expect(textOf((await call).result)).to.include('the limit is 10 MiB');
  });

  it('answers a line that is no message with an error that has no id, and goes on', async () => {
    const { initialize, input, request, received } = openStdio(appWith(() => 'fine'));
    input.write('{oops\n7\n[]\n');
    await initialize();
    expect(textOf((await request('tools/call', { name: 'run' })).result)).to.equal('fine');
    expect(
      received.filter((frame) => !('id' in frame)).map(({ error }) => error.code),
    ).to.deep.equal([-32700, -32600, -32600]);
  });

  it('refuses a request that is no JSON-RPC, and fails the question of such an answer', async () => {
    const { initialize, send, find, request } = openStdio(appWith((_, ctx) => ctx.sample$('?')));
    await initialize();
    for (const params of [7, [], { _meta: 7 }])
      expect((await request('tools/list', params)).error.code).to.equal(-32600);
    const call = request('tools/call', { name: 'run' });
    const { id } = await find(({ method }) => method === 'sampling/createMessage');
    send({ id, result: null });
    expect(textOf((await call).result)).to.include('not valid JSON-RPC');
  });

  for (const era of ['2025', '2026'])
    it(`refuses a ${era} request whose id is open, until that is answered or cancelled`, async () => {
      const work$ = counted(NEVER);
      const { initialize, send, request, received } = openStdio(appWith(() => work$));
      const paramsOf = era === '2026' ? modernParams : (params = {}) => params;
      const call = { id: 7, method: 'tools/call', params: paramsOf({ name: 'run' }) };
      const list = { id: 7, method: 'tools/list', params: paramsOf() };
      async function answersTo(...messages) {
        received.length = 0;
        messages.forEach(send);
        await request('tools/list', paramsOf());
        await turn();
        return received.filter(({ id }) => id === 7).map(({ error }) => error?.message ?? 'served');
      }
      if (era === '2025') await initialize();

      const refused = 'A request of that id is open already';
      expect(await answersTo(call, call, list)).to.deep.equal([refused, refused]);
      expect(work$.count$.value).to.equal(1);
      await answersTo({ method: 'notifications/cancelled', params: { requestId: 7 } });
      expect(work$.count$.value).to.equal(0);
      expect(await answersTo(list)).to.deep.equal(['served']);
      expect(await answersTo(list)).to.deep.equal(['served']);
    });

  it('takes a line with a byte order mark and a Windows line end', async () => {
    const { initialize, input, find } = openStdio(appOf());
    await initialize();
    input.write('\uFEFF{"jsonrpc":"2.0","id":"mine","method":"ping"}\r\n');
    expect((await find(({ id }) => id === 'mine')).result).to.deep.equal({});
  });

  it("keeps a 2025 client's question open past the SDK's 60 s", async () => {
    const app = appWith((_, ctx) => ctx.confirm$('?'), { timeoutMs: 3_600_000 });
    const { initialize, send, find, request } = openStdio(app);
    await initialize();
    const clock = fakeTimers();
    const call = request('tools/call', { name: 'run' });
    const { id } = await find(({ method }) => method === 'elicitation/create');
    await clock.tickAsync(600_000);
    send({ id, result: { action: 'accept' } });
    expect(textOf((await call).result)).to.equal('true');
  });

  describe('holds a result that follows progress', () => {
    async function reporting() {
      const stdio = openStdio(appWith((_, ctx) => ctx.progress({ percent: 100 })));
      await stdio.initialize();
      const clock = fakeTimers();
      const call = () => stdio.request('tools/call', { name: 'run', _meta: { progressToken: 1 } });
      return { ...stdio, clock, call };
    }

    it('until a busy 2025 client has handled that progress', async () => {
      const { call, clock, find, send, received } = await reporting();
      const result = call();
      const ping = await find(({ method, id }) => method === 'ping' && id > 0);
      await clock.tickAsync(2500);
      expect(received.at(-1)).to.equal(ping);
      send({ id: ping.id, result: {} });
      expect(await result).to.have.property('result');
    });

    it('only once for a client that answers no ping', async () => {
      const { call, clock, find } = await reporting();
      const first = call();
      await find(({ method, id }) => method === 'ping' && id > 0);
      await Promise.all([first, clock.tickAsync(3000)]);
      expect(await call()).to.have.property('result');
    });
  });

  it("holds a built-in tool's result until the client has handled the change that it made", async () => {
    const app = appOf();
    function run() {
      app.register(action({ name: 'late', handler: () => 1 }));
      return { output: 'done', relistingMs: 0 };
    }
    const settings: any = {
      info: { name: 'gateway', version: '1' },
      appsFor: () => ({ current: new Map([[app.id, localHandle(app)]]), changed$: NEVER }),
      limits: STREAM_LIMITS,
      gateway: { builtInTools: [{ tool: { name: 'own' }, run }], onUse: async () => {} },
    };
    const session = (handled$) =>
      streamSession((shutdown) => new Server(settings, shutdown), { handled$ });
    const { initialize, request, find, send, received } = openStdio(app, { session });
    await initialize();
    const call = request('tools/call', { name: 'own' });
    const { id } = await find(({ method, id }) => method === 'ping' && id > 0);
    send({ id, result: {} });
    await call;
    expect(received.slice(-3).map(({ method }) => method)).to.deep.equal([
      'notifications/tools/list_changed',
      'ping',
      undefined,
    ]);
  });

  it('answers other calls amid a flood of changes, of which it tells twice', async () => {
    const values$ = new Subject();
    const flood = () => {
      for (let n = 0; n < 20_000; n++) values$.next(n);
    };
    const app = appOf(
      resource({ name: 'live', source: values$ }),
      action({ name: 'run', handler: flood }),
    );
    const { initialize, request, received } = openStdio(app);
    await initialize();
    await request('resources/subscribe', { uri: 'tesseron://test/live' });
    const clock = fakeTimers();
    await request('tools/call', { name: 'run' });
    await clock.tickAsync(1000);
    await turn();
    expect(received.filter(({ method }) => method?.endsWith('updated'))).to.have.length(2);
  });

  it('drops logs for a client that is not reading, and says how many', async () => {
    const app = appWith(
      (_, { log }) => Array.from({ length: 40 }, () => log('x'.repeat(2 ** 19))).length,
    );
    const { initialize, lines, request, received } = openStdio(app);
    await initialize();
    lines.pause();
    const outcome = settled(app);
    const call = request('tools/call', { name: 'run' });
    await outcome;
    lines.resume();
    expect(textOf((await call).result)).to.equal('40');
    const logs = received.filter(({ method }) => method === 'notifications/message').length;
    expect(app.errors[0].message).to.include(`Dropped ${40 - logs} logs`);
  });

  it('ends a 2026 listen that is cancelled as soon as it is made', async () => {
    const source$ = counted(NEVER);
    const { send, request } = openStdio(appOf(resource({ name: 'live', source: source$ })));
    const notifications = { resourceSubscriptions: ['tesseron://test/live'] };
    send({ id: 1, method: 'subscriptions/listen', params: modernParams({ notifications }) });
    send({ method: 'notifications/cancelled', params: { requestId: 1 } });
    await request('tools/list', modernParams());
    await source$.has(0);
  });
});
