import { expect } from 'chai';
import { BehaviorSubject, NEVER, of, timer } from 'rxjs';
import sinon from 'sinon';
import { action, ErrorCode, resource } from 'tesseron-rx';
import { connect } from 'tesseron-rx/browser';
import {
  acknowledged,
  cancel,
  invoke,
  progress,
  read,
  result,
  subscribe,
  unsubscribe,
  updated,
} from 'tesseron-rx/testing';
import { WebSocket } from 'ws';
import { appOf, appWith, failureOf, request, until } from '../support/apps.js';
import { loadPage, pretendPage, startBridge } from '../support/bridges.js';
import { afterTest, fakeClock, owned } from '../support/cleanup.js';
import { upgrade } from '../support/sockets.js';

const KEY = 'tesseron-rx:test';

describe('connect, outside a page', () => {
  it('only waits', () => {
    const states = [];
    owned(connect(appOf()).subscribe((state) => states.push(state)));
    expect(states).to.deep.equal([{ status: 'waiting' }]);
  });
});

describe('a tab behind the bridge', () => {
  let bridge, storage;

  beforeEach(() => (storage = pretendPage()));

  const load = (app, options = {}) => loadPage(app, { url: bridge.url, ...options });

  async function paired(app, options = {}) {
    bridge = await startBridge(options);
    const page = load(app);
    const code = await page.code();
    const gateway = await bridge.claim(code);
    await page.when('claimed');
    return { page, gateway, code };
  }

  /** Unloads the page with a call in flight, whose failure shows that the bridge has seen it go. */
  async function away(offers = [], options = {}) {
    const app = appWith((_, { progress }) => (progress(), NEVER));
    app.register(...offers);
    const { page, gateway } = await paired(app, options);
    gateway.send(...offers.map(({ name }) => subscribe(name, { id: 's' })), invoke('run'));
    await gateway.find(({ method }) => method === 'actions/progress');
    const clock = fakeClock();
    page.unload();
    expect((await gateway.next()).error.code).to.equal(ErrorCode.TransportClosed);
    const reload = (next) => {
      const page = load(next);
      clock.tick(0);
      return page;
    };
    return { gateway, clock, reload };
  }

  /** An answer from the bridge itself shows that it has read the frames before. */
  async function delivered(gateway, ...frames) {
    gateway.send(...frames, request('barrier', 'unknown'));
    expect((await gateway.next()).id).to.equal('barrier');
  }

  it('relays calls, progress and questions, with the real capabilities from the first call on', async () => {
    bridge = await startBridge();
    const page = load(appWith((_, ctx) => (ctx.progress({ percent: 5 }), ctx.sample$('?'))));
    const gateway = await bridge.claim(await page.code(), { agent: { id: 'pending', name: '' } });
    gateway.send(invoke('run'));
    expect(await gateway.next()).to.deep.equal(progress({ percent: 5 }));
    gateway.send({ jsonrpc: '2.0', id: (await gateway.next()).id, result: { content: 'yes' } });
    expect(await gateway.next()).to.deep.equal(result('yes'));
  });

  it('relays an unreadable answer so that a confirmation is false', async () => {
    const { gateway } = await paired(appWith((_, ctx) => ctx.confirm$('?')));
    gateway.send(invoke('run'));
    gateway.send({ jsonrpc: '2.0', id: (await gateway.next()).id, result: { action: 'maybe' } });
    expect(await gateway.next()).to.deep.equal(result(false));
  });

  it('renews a subscribe that a reload cut off', async () => {
    const state = resource({ name: 'state', source: new BehaviorSubject('new') });
    const { page, gateway } = await paired(appWith(() => page.unload()));
    gateway.send(invoke('run'), subscribe('state', { id: 's' }));
    expect((await gateway.next()).error.code).to.equal(ErrorCode.TransportClosed);
    load(appOf(state));
    expect(await gateway.find(({ id }) => id === 's')).to.deep.equal(acknowledged({ id: 's' }));
    expect(await gateway.next()).to.deep.equal(updated('new', { id: 's' }));
  });

  for (const [other, isForgotten] of [
    ['claimed', true],
    ['unclaimed', false],
  ]) {
    it(`is ${isForgotten ? 'forgotten' : 'kept'} after 5 s away if another tab of its app is open and ${other}`, async () => {
      const { page, gateway } = await paired(appWith((_, { progress }) => (progress(), NEVER)));
      const second = load(appOf(), { resume: false });
      const code = await second.code();
      if (other === 'claimed') await Promise.all([bridge.claim(code), second.when('claimed')]);
      gateway.send(invoke('run'));
      await gateway.next();
      const clock = fakeClock();
      page.unload();
      await gateway.next();
      clock.tick(5000);
      expect(bridge.manifests()).to.have.length(isForgotten ? 1 : 2);
    });
  }

  it('drops reports, and still answers, when its own unsent bytes pass the soft limit', async () => {
    const { gateway } = await paired(appWith((_, ctx) => (ctx.progress(), ctx.log(''), 'done')));
    const buffered = sinon.stub(WebSocket.prototype, 'bufferedAmount').get(() => 2 ** 23);
    afterTest(() => buffered.restore());
    gateway.send(invoke('run'));
    expect(await gateway.next()).to.deep.equal(result('done'));
  });

  it("holds a gateway to the bridge's limits", async () => {
    const { gateway } = await paired(
      appWith(() => NEVER),
      { limits: { invocations: 1, frameBytes: 4096 } },
    );
    gateway.send(invoke('run'), invoke('run', {}, { id: '2' }));
    expect(await gateway.next()).to.nested.include({
      id: '2',
      'error.message': 'Over the limit: limits.invocations is 1',
    });
    gateway.send(invoke('run', { text: 'x'.repeat(4096) }, { id: '3' }));
    expect(await gateway.closed).to.equal(1009);
  });

  it('relays a cancel', async () => {
    const { gateway } = await paired(appWith(() => NEVER));
    gateway.send(invoke('run'), cancel());
    expect((await gateway.next()).error.code).to.equal(ErrorCode.Cancelled);
  });

  it('opens one connection for a subscribe, an unsubscribe and a subscribe in one tick', async () => {
    bridge = await startBridge();
    const connections = sinon.spy();
    bridge.server.on('connection', connections);
    const app = appOf();
    load(app).unload();
    await load(app).code();
    expect([connections.callCount, bridge.manifests().length]).to.deep.equal([1, 1]);
  });

  it('keeps its code across a reload before any claim', async () => {
    bridge = await startBridge();
    const page = load(appOf());
    const code = await page.code();
    page.unload();
    expect(await load(appOf()).code()).to.equal(code);
  });

  it('keeps its agent across a reload: a call waits, subscriptions are renewed, changes are announced', async () => {
    const { gateway, reload } = await away([
      resource({ name: 'state', source: new BehaviorSubject('old') }),
    ]);
    await delivered(gateway, invoke('added'));
    const page = reload(
      appOf(
        action({ name: 'added', handler: (_, ctx) => ctx.agent.name }),
        resource({ name: 'state', source: of('new') }),
      ),
    );
    const frames = [await gateway.next(), await gateway.next(), await gateway.next()];
    expect(frames[0].params.actions.map(({ name }) => name)).to.deep.equal(['added']);
    expect(frames.slice(1))
      .to.have.deep.members([updated('new', { id: 's' }), result('Test agent')])
      .and.not.deep.include(acknowledged({ id: 's' }));
    await page.when('claimed');
  });

  it('fails a call after 5 s without its page, and lets a waiting call be cancelled', async () => {
    const { gateway, clock } = await away();
    await delivered(gateway, read('state', { id: 'r' }), invoke('run'));
    clock.tick(4999);
    gateway.send(cancel());
    expect(await gateway.next()).to.nested.include({ id: '1', 'error.code': ErrorCode.Cancelled });
    clock.tick(1);
    expect(await gateway.next()).to.nested.include({
      id: 'r',
      'error.code': ErrorCode.TransportClosed,
    });
  });

  it('serves a subscription that was made during a reload of 6 s', async () => {
    const state = (value) => resource({ name: 'state', source: new BehaviorSubject(value) });
    const { gateway, clock, reload } = await away([state('old')]);
    gateway.send(unsubscribe({ id: 's' }), subscribe('state', { id: 'late' }));
    expect((await gateway.next()).result).to.be.null;
    expect(await gateway.next()).to.deep.equal(acknowledged({ id: 'late' }));
    await delivered(gateway, subscribe('unknown', { id: 'u' }));
    clock.tick(6000);
    expect(await gateway.next()).to.nested.include({
      id: 'u',
      'error.code': ErrorCode.TransportClosed,
    });
    reload(appOf(state('new')));
    const update = await gateway.find(({ method }) => method === 'resources/updated');
    expect(update).to.deep.equal(updated('new', { id: 'late' }));
  });

  it("ends the page's subscription when the gateway does", async () => {
    const source = new BehaviorSubject(1);
    const { gateway } = await paired(appOf(resource({ name: 'state', source })));
    gateway.send(subscribe('state'));
    await gateway.find(({ method }) => method);
    gateway.send(unsubscribe(), read('state', { id: 'r' }));
    await gateway.find(({ id }) => id === 'r');
    expect(source.observed).to.be.false;
  });

  it('is forgotten after 60 s away, and then gets a fresh code', async () => {
    const { gateway, clock, reload } = await away();
    clock.tick(59_999);
    expect(bridge.manifests()).to.have.length(1);
    clock.tick(1);
    expect([bridge.manifests(), await gateway.closed]).to.deep.equal([[], 1001]);
    await reload(appOf()).code();
  });

  it('makes room for a new tab if it is gone, and never if it is open', async () => {
    const { gateway, reload } = await away([], { maxTabs: 1 });
    storage.clear();
    await Promise.all([reload(appOf()).code(), gateway.closed]);
    const third = await upgrade(bridge.url);
    third.send(
      request(1, 'tesseron/hello', { protocolVersion: '1.2.0', app: { id: 'page', name: 'Page' } }),
    );
    expect([(await third.next()).error.message, bridge.manifests().length]).to.deep.equal([
      'Too many open tabs: maxTabs is 1',
      1,
    ]);
  });

  for (const [what, stored] of [
    ['corrupt', '{'],
    ['ill-shaped', '[]'],
    ['unknown', '{"sessionId":"a","resumeToken":"b"}'],
  ]) {
    it(`gets a fresh code with ${what} credentials`, async () => {
      bridge = await startBridge();
      storage.set(KEY, stored);
      await load(appOf()).code();
      expect(JSON.parse(storage.get(KEY)).sessionId).to.match(/^tab_/);
    });
  }

  it('stores nothing with resume: false', async () => {
    bridge = await startBridge();
    await load(appOf(), { resume: false }).code();
    expect(storage).to.be.empty;
  });

  it('keeps its session from a duplicate, which gets a code of its own', async () => {
    const { gateway, code } = await paired(appWith(() => 'first'));
    expect(await load(appWith(() => 'duplicate')).code()).not.to.equal(code);
    gateway.send(invoke('run'));
    expect([await gateway.next(), bridge.manifests().length]).to.deep.equal([result('first'), 2]);
  });

  it('gets a fresh code, and cancels its work, when the agent leaves', async () => {
    const app = appWith(() => NEVER);
    const { page, gateway, code } = await paired(app);
    gateway.send(invoke('run'));
    await until(app.events$);
    const settled = until(app.events$);
    gateway.close();
    const fresh = await page.code();
    expect([fresh === code, (await settled).outcome]).to.deep.equal([false, 'closed']);
    await bridge.claim(fresh);
    await page.when('claimed');
  });

  it('waits while the bridge is away, and comes back by itself', async () => {
    const { page } = await paired(appOf());
    bridge.subscription.unsubscribe();
    await page.when('waiting');
    expect(bridge.manifests()).to.be.empty;
    bridge.attachAgain();
    await page.code();
  });

  it('refuses settings that cannot work', async () => {
    for (const [name, value] of [
      ['tabTtlMs', NaN],
      ['maxTabs', 0],
      ['allowedOrigins', 'http://notes.test'],
      ['allowedOrigins', [undefined]],
    ]) {
      expect((await failureOf(startBridge({ [name]: value }))).message).to.include(name);
    }
  });

  it('closes and comes back, keeping its agent, when its own unsent bytes stay past the hard limit', async () => {
    const app = appWith((_, { progress }) => (progress(), NEVER));
    const { page, gateway } = await paired(app);
    const buffered = sinon.stub(WebSocket.prototype, 'bufferedAmount').get(() => 2 ** 27);
    afterTest(() => buffered.restore());
    const clock = fakeClock();
    gateway.send(invoke('run'));
    await until(app.events$);
    clock.tick(9999);
    expect(app.errors).to.be.empty;
    clock.tick(1);
    await page.when('waiting');
    buffered.restore();
    expect(app.errors.map(({ message }) => message)).to.deep.equal([
      `The peer is not reading: limits.unsentBytesHard is ${2 ** 26}`,
    ]);
    expect((await gateway.find(({ id }) => id === '1')).error.code).to.equal(
      ErrorCode.TransportClosed,
    );
    clock.tick(100);
    await page.when('claimed');
  });

  it("retries with backoff, at the page's own origin", () => {
    const clock = fakeClock();
    const [start, dials] = [Date.now(), []];
    class Refused {
      constructor(url) {
        dials.push([url, Date.now() - start]);
        timer(1).subscribe(() => (this as any).onclose());
      }
      close() {}
    }
    Object.assign(globalThis, {
      WebSocket: Refused,
      location: new URL('https://localhost:4200/deep/route#top'),
    });
    afterTest(() => delete globalThis.location);
    owned(connect(appOf()).subscribe());
    clock.tick(17_000);
    expect(dials[0][0]).to.equal('wss://localhost:4200/@tesseron/ws');
    expect(dials.slice(1).map(([, at], index) => at - dials[index][1] - 1)).to.deep.equal([
      100, 200, 400, 800, 1600, 3200, 5000, 5000,
    ]);
  });
});
