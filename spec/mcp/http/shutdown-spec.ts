import { Agent, request as httpRequest } from 'node:http';
import { expect } from 'chai';
import { NEVER, of, Subject, take } from 'rxjs';
import { resource } from 'tesseron-rx';
import { mcpHandler, serveHttp } from 'tesseron-rx/mcp';
import { backplaneOf, connectTo } from '../../../lib/mcp/backplane/backplane.js';
import { memoryBackplane } from '../../../lib/mcp/backplane/memory.js';
import { appOf, appWith, failureOf } from '../../support/apps.js';
import { afterTest } from '../../support/cleanup.js';
import {
  callOf,
  CLIENTS,
  connect,
  counted,
  exchange,
  fakeTimers,
  legacy,
  modern,
  mount,
  openSession,
  send,
  serve,
  settled,
  started,
  textOf,
} from '../support.js';

const call = modern('tools/call', { name: 'run' });

/** A stop gives idle connections a second, so these agents leave none. */
const closingFetch = (url, init) =>
  fetch(url, { ...init, headers: [...new Headers(init.headers), ['connection', 'close']] });

/** Calls over one connection for as long as the server keeps it, as a proxy does. */
function proxyTo(url) {
  const agent = new Agent({ keepAlive: true, maxSockets: 1 });
  afterTest(() => agent.destroy());
  return ({ method, headers, body }) =>
    new Promise((resolve, reject) =>
      httpRequest(url, { method, headers, agent }, (response) =>
        response
          .resume()
          .on('end', () => resolve([response.statusCode, response.headers.connection])),
      )
        .on('error', reject)
        .end(body),
    );
}

async function portHasClosed(url) {
  while ((await send(url).catch((error) => error)).code !== 'ECONNREFUSED');
}

describe('the shutdown of an MCP endpoint', () => {
  for (const kind of CLIENTS) {
    it(`takes no new calls, and lets an open one ask and finish, under ${kind}`, async () => {
      const stop$ = new Subject<void>();
      const { url, completed } = await serve(
        appWith((_, ctx) => ctx.confirm$('?')),
        { stop$ },
      );
      const agent = await connect(kind, url, { fetch: closingFetch });
      let refused;
      agent.onElicit = async () => {
        stop$.next();
        refused = [await exchange(url, call), await failureOf(agent.call('run'))];
        return { action: 'accept', content: {} };
      };
      expect(await agent.text('run')).to.equal('true');
      expect(refused[0].status).to.equal(503);
      expect(refused[1].message).to.include('shutting down');
      await completed;
      expect((await failureOf(send(url, call))).code).to.equal('ECONNREFUSED');
    });

    it(`cancels what is still open after drainMs, and says so, under ${kind}`, async () => {
      const [stop$, app] = [new Subject<void>(), appWith(() => NEVER)];
      const { url, completed } = await serve(app, { stop$, drainMs: 20 });
      const agent = await connect(kind, url, { fetch: closingFetch });
      const outcome = settled(app);
      void started(app).then(() => stop$.next());
      expect(await agent.failure('run')).to.include('-32010');
      expect((await outcome).outcome).to.equal('closed');
      await completed;
    });
  }

  it('does not wait for watchers, and ends their streams properly', async () => {
    const [stop$, source$] = [new Subject<void>(), counted(NEVER)];
    const app = appOf(resource({ name: 'live', source: source$ }));
    const { url, completed } = await serve(app, { stop$, drainMs: Infinity });
    const notifications = { resourceSubscriptions: ['tesseron://test/live'] };
    const listen = await send(url, modern('subscriptions/listen', { notifications }));
    stop$.next();
    await completed;
    expect([(await listen.last()).id, source$.count$.value]).to.deep.equal([1, 0]);
  });

  for (const era of ['2025', '2026'])
    it(`gives a slow ${era} reader all of drainMs for its answer`, async () => {
      const stop$ = new Subject<void>();
      const app = appWith(() => 'x'.repeat(8e6));
      const { url, completed } = await serve(app, { stop$, limits: { resultChars: Infinity } });
      const request = era === '2026' ? call : legacy(callOf('run'), await openSession(url));
      const outcome = settled(app);
      const { response, last } = await send(url, request);
      response.pause();
      await outcome;
      const clock = fakeTimers();
      stop$.next();
      await clock.tickAsync(9000);
      response.resume();
      expect(textOf((await last()).result)).to.have.length(8e6);
      await completed;
    });

  it('finishes a call that was still waiting for the backplane', async () => {
    const [stop$, gate$] = [new Subject<void>(), new Subject<number>()];
    const counting$ = counted(gate$.pipe(take(1)));
    const backplane = backplaneOf((...args) =>
      Object.assign(connectTo(memoryBackplane(), ...args), { count$: () => counting$ }),
    );
    const { url, completed } = await serve(
      appWith(() => 'done'),
      { stop$, backplane, limits: { callsPerMinute: 5 } },
    );
    const answer = exchange(url, call);
    await counting$.has(1);
    stop$.next();
    expect((await exchange(url, call)).status).to.equal(503);
    gate$.next(0);
    expect(textOf((await answer).result)).to.equal('done');
    await completed;
  });

  it('answers the connections that wait to be accepted, and resets none', async () => {
    const stop$ = new Subject<void>();
    const { url, completed } = await serve(appOf(), { stop$ });
    const answers = Array.from({ length: 20 }, () => exchange(url, call));
    await new Promise(setImmediate);
    stop$.next();
    expect((await Promise.all(answers)).map(({ status }) => status)).to.eql(Array(20).fill(503));
    await completed;
  });

  it("keeps a proxy's connection until the port has closed, and then answers on it once more", async () => {
    const [stop$, gate$] = [new Subject<void>(), new Subject()];
    const app = appWith(() => gate$.pipe(take(1)));
    const { url, completed } = await serve(app, { stop$ });
    const [viaProxy, list] = [proxyTo(url), modern('tools/list')];
    const open = exchange(url, call);
    await started(app);
    fakeTimers();
    stop$.next();
    expect(await viaProxy(list)).to.deep.equal([503, 'keep-alive']);
    gate$.next('done');
    await open;
    await portHasClosed(url);
    expect(await viaProxy(list)).to.deep.equal([503, 'close']);
    await completed;
  });

  it('ends connections with their responses during drainDelayMs, and idle ones a second after the port', async () => {
    const stop$ = new Subject<void>();
    const { url, completed } = await serve(appOf(), { stop$, drainDelayMs: 5000 });
    const [busy, idle, list] = [proxyTo(url), proxyTo(url), modern('tools/list')];
    expect(await idle(list)).to.deep.equal([200, 'keep-alive']);
    const clock = fakeTimers();
    stop$.next();
    expect(await busy(list)).to.deep.equal([200, 'close']);
    await clock.tickAsync(5000);
    await portHasClosed(url);
    await clock.tickAsync(1000);
    await completed;
  });

  it('is at once on unsubscribing', async () => {
    const source$ = counted(NEVER);
    const { url, subscription } = await serve(appWith(() => source$));
    const answer = failureOf(send(url, call));
    await source$.has(1);
    subscription.unsubscribe();
    expect([source$.count$.value, (await answer).code]).to.deep.equal([0, 'ECONNRESET']);
  });

  it('leaves no server behind if it comes before the port is open', async () => {
    const servers = () =>
      process.getActiveResourcesInfo().filter((kind) => kind === 'TCPServerWrap');
    await new Promise(setImmediate);
    const before = servers().length;
    serveHttp(appOf(), { port: 0 }).subscribe().unsubscribe();
    await new Promise<void>((complete) =>
      serveHttp(appOf(), { port: 0, stop$: of(1) }).subscribe({ complete }),
    );
    await new Promise(setImmediate);
    await new Promise(setImmediate);
    expect(servers().length).to.be.at.most(before);
  });

  it("drains on a handler's close, however often that is called", async () => {
    const gate$ = new Subject();
    const app = appWith(() => gate$.pipe(take(1)));
    const { node, close } = mcpHandler(app);
    const url = await mount(node);
    const open = exchange(url, call);
    await started(app);
    let isClosed = false;
    const closed = Promise.all([close(), close()]).then(() => (isClosed = true));
    expect([(await exchange(url, call)).status, isClosed]).to.deep.equal([503, false]);
    gate$.next('done');
    await closed;
    expect(textOf((await open).result)).to.equal('done');
    expect((await exchange(url, call)).status).to.equal(503);
  });
});
