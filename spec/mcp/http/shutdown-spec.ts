import { expect } from 'chai';
import { NEVER, of, Subject, take } from 'rxjs';
import { resource } from 'tesseron-rx';
import { mcpHandler, serveHttp } from 'tesseron-rx/mcp';
import { appOf, appWith, failureOf } from '../../support/apps.js';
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

describe('the shutdown of an MCP endpoint', () => {
  for (const kind of CLIENTS) {
    it(`takes no new calls, and lets an open one ask and finish, under ${kind}`, async () => {
      const stop$ = new Subject<void>();
      const { url, completed } = await serve(
        appWith((_, ctx) => ctx.confirm$('?')),
        { stop$ },
      );
      const agent = await connect(kind, url);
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
      const agent = await connect(kind, url);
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
