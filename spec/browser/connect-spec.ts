import { expect } from 'chai';
import { BehaviorSubject, Observable, Subject } from 'rxjs';
import sinon from 'sinon';
import { resource } from 'tesseron-rx';
import { connect } from 'tesseron-rx/browser';
import { invoke, progress, result, subscribe } from 'tesseron-rx/testing';
import { WebSocket } from 'ws';
import { appOf, appWith, until } from '../support/apps.js';
import { loadPage, pretend, pretendPage, startBridge } from '../support/bridges.js';
import { afterTest, fakeClock, owned } from '../support/cleanup.js';

describe('connect', () => {
  let bridge;
  beforeEach(async () => {
    pretendPage();
    bridge = await startBridge();
  });

  async function paired(app) {
    const page = loadPage(app, { url: bridge.url });
    const gateway = await bridge.claim(await page.code());
    await page.when('claimed');
    return { page, gateway };
  }

  it('shares one connection among its subscribers, until the last has left', async () => {
    const connections = sinon.spy();
    bridge.server.on('connection', connections);
    const state$ = connect(appOf(), { url: bridge.url });
    const [first, second, late] = [[], [], []];
    const leaving = owned(state$.subscribe((state) => first.push(state)));
    owned(state$.subscribe((state) => second.push(state)));
    const { claimCode } = await until(state$, ({ status }) => status === 'unclaimed');
    expect(first).to.deep.equal(second);
    leaving.unsubscribe();
    await bridge.claim(claimCode);
    await until(state$, ({ status }) => status === 'claimed');
    owned(state$.subscribe((state) => late.push(state)));
    expect(late).to.deep.equal(second.slice(-1));
    expect([connections.callCount, bridge.manifests().length]).to.deep.equal([1, 1]);
  });

  it('names an unknown option to onError, and still connects', async () => {
    const app = appOf();
    await loadPage(app, { url: bridge.url, resum: false }).code();
    expect(app.errors).to.have.length(1);
    expect(app.errors[0].message).to.include('connect(): ignored the unknown option "resum"');
  });

  it('tells onError once that the bridge refuses its origin', async () => {
    const origin = 'https://site.example';
    const closes$ = new Subject();
    class FromSite extends WebSocket {
      constructor(url) {
        super(url, { origin });
        this.on('close', () => setImmediate(() => closes$.next(url)));
      }
    }
    pretend({ WebSocket: FromSite, location: new URL(origin) });
    const clock = fakeClock();
    const app = appOf();
    const page = loadPage(app, { url: bridge.url });
    for (let attempt = 0; attempt < 6; attempt++) {
      clock.tick(5000);
      await until(closes$);
    }
    expect(app.errors.map(({ message }) => message)).to.deep.equal([
      `The bridge refused this page of ${origin}. This Origin is not allowed: add it to allowedOrigins`,
    ]);
    expect([page.state$.value.status, bridge.manifests()]).to.deep.equal(['waiting', []]);
  });

  it('leaves the bridge while the page is navigated away, and comes back paired', async () => {
    const window = new EventTarget();
    pretend({
      addEventListener: window.addEventListener.bind(window),
      removeEventListener: window.removeEventListener.bind(window),
    });
    const { page, gateway } = await paired(appWith(() => 'back'));
    window.dispatchEvent(new Event('pagehide'));
    expect(page.state$.value.status).to.equal('waiting');
    window.dispatchEvent(new Event('pageshow'));
    await page.when('claimed');
    gateway.send(invoke('run'));
    expect((await gateway.next()).result.output).to.equal('back');
  });

  it('keeps frames in its own line while it is visible, and so loses no progress', async () => {
    pretend({ document: { visibilityState: 'visible' } });
    const app = appWith((_, ctx) => (ctx.progress({ percent: 5 }), 'done'));
    const { gateway } = await paired(app);
    const buffered = sinon.stub(WebSocket.prototype, 'bufferedAmount').get(() => 2 ** 16);
    const send = sinon.spy(WebSocket.prototype, 'send');
    afterTest(() => (buffered.restore(), send.restore()));
    gateway.send(invoke('run'));
    await until(app.events$, ({ type }) => type === 'settled');
    expect(send.args.filter(([text]) => text.includes('percent'))).to.be.empty;
    buffered.restore();
    expect([await gateway.next(), await gateway.next()]).to.deep.equal([
      progress({ percent: 5 }),
      result('done'),
    ]);
  });

  it('holds the last value and counts dropped logs while full, and then runs no timer', async () => {
    const source = new BehaviorSubject(0);
    const app = appWith((_, ctx) => new Observable(() => void (log = ctx.log)));
    let log;
    app.register(resource({ name: 'state', source }));
    const { gateway } = await paired(app);
    gateway.send(invoke('run'), subscribe('state', { id: 's' }));
    await gateway.find(({ method }) => method);
    const clock = fakeClock();
    const buffered = sinon.stub(WebSocket.prototype, 'bufferedAmount').get(() => 2 ** 23);
    afterTest(() => buffered.restore());
    for (const step of [1, 2, 3]) {
      source.next(step);
      log('step');
    }
    clock.tick(60_000);
    buffered.restore();
    clock.tick(4);
    expect((await gateway.next()).params.value).to.equal(3);
    expect((await gateway.next()).params).to.deep.include({ level: 'warn', meta: { dropped: 3 } });
    expect([app.errors.length, clock.countTimers()]).to.deep.equal([1, 0]);
  });
});
