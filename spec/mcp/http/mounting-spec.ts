import { AsyncLocalStorage } from 'node:async_hooks';
import { json } from 'node:stream/consumers';
import { expect } from 'chai';
import { map, NEVER, Subject, take } from 'rxjs';
import { resource } from 'tesseron-rx';
import { mcpHandler } from 'tesseron-rx/mcp';
import { appOf, appWith, nested } from '../../support/apps.js';
import { afterTest, scratchDir } from '../../support/cleanup.js';
import { startHost } from '../../support/sockets.js';
import {
  callOf,
  CLIENTS,
  connect,
  exchange,
  legacy,
  modern,
  MODERN,
  mount,
  openSession,
  serve,
  settled,
  started,
  textOf,
} from '../support.js';

const LOCAL = 'http://localhost/mcp';
const call = (input = {}, headers = {}) =>
  modern('tools/call', { name: 'run', arguments: input }, headers);

function handlerOf(app, options?) {
  const handler = mcpHandler(app, { drainMs: 0, authenticate: () => ({ id: 'me' }), ...options });
  afterTest(handler.close);
  return handler;
}

describe('mcpHandler', () => {
  for (const kind of CLIENTS)
    it(`serves ${kind} by fetch`, async () => {
      const handler = handlerOf(appWith((_, ctx) => (ctx.progress({}), ctx.confirm$('?'))));
      const fetch = (url, init) => handler.fetch(new Request(url, init));
      const agent = await connect(kind, LOCAL, { fetch });
      agent.onElicit = () => ({ action: 'accept', content: {} });
      expect(await agent.text('run', {}, { onprogress() {} })).to.equal('true');
    });

  it("checks the Host and the limits of fetch's requests too", async () => {
    const { fetch } = handlerOf(
      appWith(() => 1),
      { allowedHosts: ['localhost'], limits: { bodyBytes: 1000 } },
    );
    const statusOf = async (url, init) => (await fetch(new Request(url, init))).status;
    expect(await statusOf('http://x.test/mcp', call())).to.equal(403);
    expect(await statusOf(LOCAL, call({ text: 'x'.repeat(1000) }))).to.equal(413);
  });

  it('cancels when the signal of fetch aborts, or the body is cancelled', async () => {
    const app = appWith((_, ctx) => (ctx.progress({}), NEVER));
    const { fetch } = handlerOf(app);
    const abort = new AbortController();
    const aborted = fetch(new Request(LOCAL, { ...call(), signal: abort.signal }));
    await started(app);
    const [first] = await Promise.all([settled(app), abort.abort(), aborted]);
    const streamed = modern('tools/call', { name: 'run', _meta: { progressToken: 1 } });
    const { body } = await fetch(new Request(LOCAL, streamed));
    const [second] = await Promise.all([settled(app), body.cancel()]);
    expect([first.outcome, second.outcome]).to.deep.equal(['cancelled', 'cancelled']);
  });

  it('takes a body that a framework has parsed, and still applies the limits', async () => {
    const { node } = handlerOf(
      appWith((input) => input),
      { limits: { bodyBytes: 1000, nesting: 9 } },
    );
    const url = await mount(async (req, res) => node(req, res, await json(req)));
    expect(textOf((await exchange(url, call({ a: 1 }))).result)).to.equal('{"a":1}');
    expect((await exchange(url, call({ a: 'x'.repeat(1000) }))).status).to.equal(413);
    expect((await exchange(url, call({ a: nested(9) }))).status).to.equal(400);
  });

  it('works as an Express handler, and says so if the body is gone', async () => {
    const { node } = handlerOf(appWith(() => 'ran'));
    const next = () => expect.fail();
    const parsing = await mount(async (req, res) =>
      node(Object.assign(req, { body: await json(req) }), res, next),
    );
    const losing = await mount((req, res) => json(req).then(() => node(req, res)));
    expect(textOf((await exchange(parsing, call())).result)).to.equal('ran');
    expect((await exchange(losing, call())).error.message).to.include('parsedBody');
  });

  for (const placeholder of [null, {}, ''])
    it(`reads the stream itself where a framework has left ${JSON.stringify(placeholder)} in req.body`, async () => {
      const { node } = handlerOf(appWith(() => 'ran'));
      const url = await mount((req, res) =>
        node(Object.assign(req, { body: placeholder }), res, placeholder),
      );
      expect(textOf((await exchange(url, call())).result)).to.equal('ran');
    });

  it('runs each call in the async context of its own request, even after a wait', async () => {
    const [storage, gate$] = [new AsyncLocalStorage(), new Subject<void>()];
    const app = appWith(
      ({ waits }) => {
        const seen = storage.getStore();
        return waits
          ? gate$.pipe(
              take(1),
              map(() => seen),
            )
          : seen;
      },
      { concurrency: 'concat' },
    );
    const { node } = handlerOf(app);
    const url = await mount((req, res) => storage.run(req.headers['x-tag'], () => node(req, res)));
    const session = await openSession(url, { 'x-tag': 'initialize' });
    const calls = [];
    for (const request of [
      call({ waits: true }, { 'x-tag': 'a' }),
      legacy(callOf('run'), { ...session, 'x-tag': 'b' }),
      call({}, { 'x-tag': 'c' }),
    ]) {
      calls.push(exchange(url, request));
      await started(app);
    }
    gate$.next();
    expect((await Promise.all(calls)).map(({ result }) => textOf(result))).to.deep.equal([
      'a',
      'b',
      'c',
    ]);
  });

  it('reads a URI that its header can carry only encoded', async () => {
    const app = appOf(resource({ name: 'n', uri: 'n://{n}', readFor: ({ params }) => params.n }));
    const agent = await connect(MODERN, (await serve(app)).url);
    expect((await agent.read('n://é')).text).to.equal('"é"');
  });

  it('serves an app that also listens for a gateway', async () => {
    const app = appWith(() => 'both');
    const host = await startHost(app, { manifestDir: scratchDir() });
    expect((await host.when('unclaimed')).claimCode).to.be.a('string');
    expect(await (await connect(MODERN, (await serve(app)).url)).text('run')).to.equal('both');
  });
});
