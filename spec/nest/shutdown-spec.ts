import { once } from 'node:events';
import { request as httpRequest } from 'node:http';
import { createConnection } from 'node:net';
import { Global } from '@nestjs/common';
import { expect } from 'chai';
import { BehaviorSubject, map, NEVER, noop, ReplaySubject, Subject, take } from 'rxjs';
import { AgentAction, AgentResource } from 'tesseron-rx/nest';
import { CLIENTS, connect, counted, exchange, modern, POST_HEADERS } from '../mcp/support.js';
import { until } from '../support/apps.js';
import { afterTest } from '../support/cleanup.js';
import { classOf, moduleOf, PLATFORMS, start } from './support.js';

/** A provider that is open until the given hook. */
function databaseClosedIn(hook) {
  const close = function () {
    this.isClosed = true;
  };
  return classOf({ [hook]: [close] }, { name: 'Database' });
}

/** Resolves once the endpoint takes no new calls. */
async function refusing(url) {
  while ((await exchange(url, modern('tools/list'))).status !== 503);
}

for (const [platform, Adapter] of Object.entries(PLATFORMS)) {
  describe(`app.close() on ${platform}`, () => {
    for (const hook of ['onApplicationShutdown', 'beforeApplicationShutdown', 'onModuleDestroy'])
      it(`lets an open call finish, with a global module's database that closes in ${hook}`, async () => {
        const release$ = new Subject<void>();
        const held$ = counted(release$.pipe(take(1)));
        const Database = databaseClosedIn(hook);
        const query = function () {
          return held$.pipe(map(() => (this.database.isClosed ? 'closed' : 'open')));
        };
        const { url, nest, close } = await start(Adapter, {
          imports: [moduleOf({ providers: [Database], exports: [Database] }, Global())],
          providers: [
            classOf({ query: [AgentAction(), query] }, { inject: { database: Database } }),
          ],
        });
        const answer = (await connect(CLIENTS[1], url)).text('query');
        await held$.has(1);
        const closed = close();
        await refusing(url);
        release$.next();
        expect(await answer).to.equal('open');
        await closed;
        expect(nest.get(Database).isClosed).to.be.true;
      });

    for (const kind of CLIENTS) {
      it(`hears the answer of ${kind} to a question while it drains`, async () => {
        const Orders = classOf({ ask: [AgentAction(), (_, ctx) => ctx.confirm$('Sure?')] });
        const { url, close } = await start(Adapter, { providers: [Orders] });
        const agent = await connect(kind, url);
        agent.onElicit = async () => {
          close();
          await refusing(url);
          return { action: 'accept', content: {} };
        };
        expect(await agent.text('ask')).to.equal('true');
        await close();
      });

      it(`ends the streams of ${kind}, and cancels what outlasts drainMs`, async () => {
        const [work$, count$] = [counted(NEVER), counted(new BehaviorSubject(1))];
        const Orders = classOf({
          work: [AgentAction(), () => work$],
          count: [AgentResource({ uri: 'shop://count' }), () => count$],
        });
        const { url, close } = await start(Adapter, {
          providers: [Orders],
          options: { http: { drainMs: 20 } },
          // A connection that was left open would now hold the server up for good.
          setUp: (nest) => (nest.getHttpServer().keepAliveTimeout = 600_000),
        });
        const agent = await connect(kind, url);
        await agent.subscribe('shop://count');
        const failure = agent.failure('work');
        await Promise.all([work$.has(1), count$.has(1)]);
        await close();
        expect([work$.count$.value, count$.count$.value]).to.deep.equal([0, 0]);
        expect(await failure).to.include('TransportClosed');
      });
    }

    it('does not wait for a connection that has sent nothing', async () => {
      const { url, nest, close } = await start(Adapter);
      const socket = createConnection(Number(new URL(url).port), '127.0.0.1').resume();
      afterTest(() => socket.destroy());
      await once(nest.getHttpServer(), 'connection');
      await Promise.all([close(), once(socket, 'close')]);
      expect(nest.getHttpServer().listening).to.be.false;
    });

    it('does not wait for a client that never finishes its upload', async () => {
      const heard$ = new ReplaySubject<void>();
      const authenticate = () => (heard$.next(), { id: 'ada' });
      const { url, close } = await start(Adapter, { options: { http: { authenticate } } });
      const upload = httpRequest(url, { method: 'POST', headers: POST_HEADERS }).on('error', noop);
      afterTest(() => upload.destroy());
      upload.write('{');
      await until(heard$);
      const [[error]] = await Promise.all([once(upload, 'error'), close()]);
      expect(error.code).to.equal('ECONNRESET');
    });
  });
}
