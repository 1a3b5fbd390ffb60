import { expect } from 'chai';
import { NEVER, Subject, take } from 'rxjs';
import { action, resource } from 'tesseron-rx';
import { appOf, appWith } from '../../support/apps.js';
import {
  as,
  authenticate,
  callOf,
  counted,
  exchange,
  fakeTimers,
  initializeParams,
  legacy,
  openSession,
  send,
  serve,
  settled,
} from '../support.js';

const ping = async (url, session) =>
  (await exchange(url, legacy({ id: 9, method: 'ping' }, session))).status;
const listenIn = (url, session) =>
  send(url, { headers: { ...session, accept: 'text/event-stream' } });
const subscribe = { id: 2, method: 'resources/subscribe', params: { uri: 'tesseron://test/live' } };

describe("a 2025 client's session", () => {
  it('expires when idle, and not while a request is open', async () => {
    const { url } = await serve(appOf(), { limits: { sessionIdleMs: 1000 } });
    const clock = fakeTimers();
    const [idle, used, listening] = await Promise.all([1, 2, 3].map(() => openSession(url)));
    await listenIn(url, listening);
    clock.tick(999);
    await ping(url, used);
    clock.tick(1);
    const found = await Promise.all([idle, used, listening].map((session) => ping(url, session)));
    expect(found).to.deep.equal([404, 200, 200]);
  });

  it('gives way to a new one if idle, and else the new one is refused', async () => {
    const { url } = await serve(appOf(), { authenticate, limits: { sessions: 2 } });
    const [older, newer] = [await openSession(url, as('ann')), await openSession(url, as('ann'))];
    await ping(url, older);
    const third = await openSession(url, as('ann'));
    expect([await ping(url, older), await ping(url, newer)]).to.deep.equal([200, 404]);

    await Promise.all([listenIn(url, older), listenIn(url, third)]);
    const initialize = { id: 0, method: 'initialize', params: initializeParams };
    const { status, error } = await exchange(url, legacy(initialize, as('ann')));
    expect([status, error.message]).to.deep.equal([
      429,
      'Too many open sessions: limits.sessions is 2',
    ]);
    expect(await ping(url, await openSession(url, as('bob')))).to.equal(200);
  });

  it('is not kept for an initialize that fails', async () => {
    const { url } = await serve(appOf(), { limits: { sessions: 2 } });
    const session = await openSession(url);
    for (let tries = 0; tries < 3; tries++)
      expect((await exchange(url, legacy({ id: 0, method: 'initialize' }))).status).to.equal(400);
    expect(await ping(url, session)).to.equal(200);
  });

  it('ends on a DELETE, with its calls and watches', async () => {
    const source$ = counted(NEVER);
    const app = appOf(
      action({ name: 'run', handler: () => source$ }),
      resource({ name: 'live', source: source$ }),
    );
    const { url } = await serve(app);
    const session = await openSession(url);
    await exchange(url, legacy(subscribe, session));
    await listenIn(url, session);
    const call = await send(url, legacy(callOf('run'), session));
    await source$.has(2);
    const outcome = settled(app);
    await exchange(url, { method: 'DELETE', headers: session });
    await Promise.all([source$.has(0), call.ended]);
    expect([(await outcome).outcome, await ping(url, session)]).to.deep.equal(['closed', 404]);
  });

  it('ends the stream of a cancelled call with no answer, and withdraws its question first', async () => {
    const { url } = await serve(appWith((_, ctx) => ctx.confirm$('?')));
    const session = await openSession(url);
    const call = await send(url, legacy(callOf('run'), session));
    const question = await call.find(({ method }) => method === 'elicitation/create');
    const cancel = { method: 'notifications/cancelled', params: { requestId: 1 } };
    await exchange(url, legacy(cancel, session));
    expect(await call.last()).to.nested.include({ 'params.requestId': question.id });
    expect(question.id).not.to.equal(0);
  });

  it('ignores a malformed cancel altogether, so the call still gets its answer', async () => {
    const gate$ = new Subject();
    const { url } = await serve(appWith(() => gate$.pipe(take(1))));
    const session = await openSession(url);
    const call = await send(url, legacy(callOf('run'), session));
    const cancel = { method: 'notifications/cancelled', params: { requestId: 1, reason: 5 } };
    await exchange(url, legacy(cancel, session));
    await ping(url, session);
    gate$.next('done');
    expect(await call.last()).to.nested.include({ 'result.content[0].text': 'done' });
  });

  it('leaves an open request its answer when another one reuses its id', async () => {
    const gate$ = new Subject();
    const { url } = await serve(appWith(() => gate$.pipe(take(1))));
    const session = await openSession(url);
    const first = await send(url, legacy(callOf('run'), session));
    expect((await exchange(url, legacy(callOf('run'), session))).error.code).to.equal(-32600);
    gate$.next('done');
    expect(await first.last()).to.nested.include({ 'result.content[0].text': 'done' });
    expect((await exchange(url, legacy({ id: 1, method: 'ping' }, session))).status).to.equal(200);
  });

  it('answers a batch on one stream, and refuses an id that is open or a revision that is unknown', async () => {
    const { url } = await serve(appWith(() => NEVER));
    const session = await openSession(url);
    const body = JSON.stringify([5, 6].map((id) => ({ jsonrpc: '2.0', id, method: 'ping' })));
    const batch = await send(url, { ...legacy({}, session), body });
    await batch.ended;
    expect(batch.messages.map(({ id }) => id)).to.deep.equal([5, 6]);
    await send(url, legacy(callOf('run'), session));
    expect((await exchange(url, legacy(callOf('run'), session))).status).to.equal(400);
    expect(await ping(url, { ...session, 'mcp-protocol-version': '2020-01-01' })).to.equal(400);
  });

  it("samples at once, however many of the principal's other sessions are sampling", async () => {
    const { url } = await serve(appWith((_, ctx) => ctx.sample$('?')));
    fakeTimers();
    for (let sessions = 0; sessions < 5; sessions++) {
      const call = await send(url, legacy(callOf('run'), await openSession(url)));
      expect((await call.find(() => true)).method).to.equal('sampling/createMessage');
    }
  });

  it('moves its notices to a newer stream', async () => {
    const source$ = new Subject();
    const { url } = await serve(appOf(resource({ name: 'live', source: source$ })));
    const session = await openSession(url);
    const [older, newer] = [await listenIn(url, session), await listenIn(url, session)];
    await older.ended;
    await exchange(url, legacy(subscribe, session));
    source$.next(1);
    const { params } = await newer.find(({ method }) => method.endsWith('updated'));
    expect([params, older.messages]).to.deep.equal([subscribe.params, []]);
  });

  it('closes a call whose connection drops, and serves on', async () => {
    const app = appWith(() => NEVER);
    const { url } = await serve(app);
    const session = await openSession(url);
    const outcome = settled(app);
    (await send(url, legacy(callOf('run'), session))).drop();
    expect([(await outcome).outcome, await ping(url, session)]).to.deep.equal(['closed', 200]);
  });

  it('lets go of its sources while its stream is down, and then says what to read again', async () => {
    const source$ = counted(NEVER);
    const { url } = await serve(appOf(resource({ name: 'live', source: source$ })));
    const session = await openSession(url);
    const first = await listenIn(url, session);
    await exchange(url, legacy(subscribe, session));
    await source$.has(1);
    first.drop();
    await source$.has(0);
    const second = await listenIn(url, session);
    await second.find(({ method }) => method === 'notifications/resources/list_changed');
    expect(second.messages.map(({ method, params }) => params ?? method)).to.deep.equal([
      subscribe.params,
      'notifications/tools/list_changed',
      'notifications/prompts/list_changed',
      'notifications/resources/list_changed',
    ]);
    expect(source$.count$.value).to.equal(1);
  });

  it('watches as the principal that opened its newest stream', async () => {
    const source$ = counted(NEVER);
    const allow = ({ scopes }: any) => scopes.includes('admin');
    const app = appOf(resource({ name: 'live', allow, source: source$ }));
    const { url } = await serve(app, { authenticate });
    const session = await openSession(url, as('ann:admin'));
    await exchange(url, legacy(subscribe, session));
    const counts = [];
    for (const token of ['ann', 'ann:admin', 'ann']) {
      await listenIn(url, { ...session, ...as(token) });
      counts.push(source$.count$.value);
    }
    expect(counts).to.deep.equal([0, 1, 0]);
  });
});
