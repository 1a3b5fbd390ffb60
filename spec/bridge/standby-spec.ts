import { expect } from 'chai';
import { BehaviorSubject, NEVER, Subject } from 'rxjs';
import { action, ErrorCode, resource } from 'tesseron-rx';
import { invoke, progress, result, subscribe, updated } from 'tesseron-rx/testing';
import { appOf, request, until, welcomeTo } from '../support/apps.js';
import { loadPage, pretendPage, startBridge } from '../support/bridges.js';
import { fakeClock } from '../support/cleanup.js';
import { upgrade } from '../support/sockets.js';

function tabApp(name, answer$ = new Subject()) {
  return appOf(
    action({ name: 'who', handler: () => name }),
    action({ name: 'slow', handler: (_, ctx) => (ctx.progress({ message: name }), answer$) }),
    action({ name: 'endless', handler: (_, ctx) => (ctx.progress(), NEVER) }),
    resource({ name: 'state', source: new BehaviorSubject(name) }),
  );
}

describe('a closed tab that no agent holds', () => {
  const codesOf = (bridge) => bridge.manifests().map(({ hostMintedClaim }) => hostMintedClaim.code);
  const open = async (bridge) => {
    pretendPage();
    const page = loadPage(tabApp('any'), { url: bridge.url });
    return { ...page, claimCode: await page.code() };
  };

  it('is forgotten at once beside an open tab, so that the terminal cannot pick it', async () => {
    const bridge = await startBridge();
    const [first, second] = [await open(bridge), await open(bridge)];
    fakeClock();
    second.unload();
    while (bridge.manifests().length > 1) await new Promise(setImmediate);
    expect(codesOf(bridge)).to.deep.equal([first.claimCode]);
  });

  it('is forgotten once its agent has left, or another tab opens', async () => {
    const bridge = await startBridge();
    const closed = await open(bridge);
    const gateway = await bridge.claim(closed.claimCode);
    closed.unload();
    const next = await open(bridge);
    expect(bridge.manifests()).to.have.length(2);
    fakeClock();
    gateway.close();
    while (bridge.manifests().length > 1) await new Promise(setImmediate);
    expect(codesOf(bridge)).to.deep.equal([next.claimCode]);
  });
});

describe('two claimed tabs of one app', () => {
  let bridge;
  beforeEach(async () => (bridge = await startBridge()));

  async function open(app, gatewayId = 'one') {
    const storage = pretendPage();
    const page = loadPage(app, { url: bridge.url });
    const code = await page.code();
    const protocols = ['tesseron-gateway', `tesseron-bind.${code}`];
    const headers = { 'tesseron-gateway-id': gatewayId };
    const gateway = await upgrade(bridge.endpointOf(code).url, protocols, { headers });
    gateway.send(welcomeTo(await gateway.next()));
    await page.when('claimed');
    return { ...page, app, storage, gateway };
  }

  const standby = ({ state$ }, expected) =>
    until(state$, (state) => state.status === 'claimed' && state.standby === expected);

  /** The failure of a call in flight shows that the bridge has seen the page go. */
  async function close({ gateway, unload }) {
    gateway.send(invoke('endless', {}, { id: 'cut' }));
    await gateway.next();
    const clock = fakeClock();
    unload();
    expect((await gateway.next()).error.code).to.equal(ErrorCode.TransportClosed);
    return clock;
  }

  function reload({ storage }, app, clock) {
    pretendPage(storage);
    const page = loadPage(app, { url: bridge.url });
    clock.tick(0);
    return page;
  }

  async function delivered(gateway, ...frames) {
    gateway.send(...frames, request('barrier', 'unknown'));
    await gateway.find(({ id }) => id === 'barrier');
  }

  it('put the older on standby, until the agent lets go of the newer', async () => {
    const [older, newer] = [await open(tabApp('older')), await open(tabApp('newer'))];
    await standby(older, true);
    expect(newer.state$.value).not.to.have.property('standby');
    newer.gateway.close();
    await standby(older, undefined);
  });

  it('keep the older on standby across its reload, with no state in between', async () => {
    const [older] = [await open(tabApp('older')), await open(tabApp('newer'))];
    const page = reload(older, tabApp('older'), await close(older));
    expect(await page.when('claimed')).to.include({ standby: true });
  });

  it('both serve, and never stand in, if each has a gateway of its own', async () => {
    const [older, newer] = [await open(tabApp('older')), await open(tabApp('newer'), 'two')];
    await delivered(older.gateway);
    expect(older.state$.value).not.to.have.property('standby');
    const clock = await close(newer);
    await delivered(newer.gateway, invoke('who'));
    clock.tick(5000);
    expect((await newer.gateway.next()).error.code).to.equal(ErrorCode.TransportClosed);
    expect(bridge.manifests()).to.have.length(2);
  });

  it('take a waiting call to the older, 1.5 s after the newer is closed', async () => {
    const [older, newer] = [await open(tabApp('older')), await open(tabApp('newer'))];
    const clock = await close(newer);
    await delivered(newer.gateway, invoke('who'));
    clock.tick(1500);
    expect(await newer.gateway.next()).to.deep.equal(result('older'));
    await standby(older, undefined);
    older.gateway.send(invoke('who'));
    expect(await older.gateway.next()).to.deep.equal(result('older'));
  });

  it('keep a call for the newer while it reloads quickly', async () => {
    const [, newer] = [await open(tabApp('older')), await open(tabApp('newer'))];
    const clock = await close(newer);
    await delivered(newer.gateway, invoke('who'));
    clock.tick(1499);
    reload(newer, tabApp('reloaded'), clock);
    expect(await newer.gateway.next()).to.deep.equal(result('reloaded'));
  });

  it('move a subscription to the older and back, across a slow reload', async () => {
    const [older, newer] = [await open(tabApp('older')), await open(tabApp('newer'))];
    const nextValue = async () => (await newer.gateway.next()).params.value;
    newer.gateway.send(subscribe('state'));
    expect(await newer.gateway.find(({ method }) => method)).to.deep.equal(updated('newer'));
    const clock = await close(newer);
    clock.tick(4000);
    expect(await nextValue()).to.equal('older');
    await standby(older, undefined);
    const page = reload(newer, tabApp('reloaded'), clock);
    expect(await nextValue()).to.equal('reloaded');
    await Promise.all([standby(page, undefined), standby(older, true)]);
  });

  it("finish a stand-in's call, with its progress, before the closed tab is forgotten", async () => {
    const answer$ = new Subject();
    const [, newer] = [await open(tabApp('older', answer$)), await open(tabApp('newer'))];
    const clock = await close(newer);
    clock.tick(1500);
    newer.gateway.send(invoke('slow'));
    expect(await newer.gateway.next()).to.deep.equal(progress({ message: 'older' }));
    clock.tick(10_000);
    answer$.next('done');
    answer$.complete();
    expect(await newer.gateway.next()).to.deep.equal(result('done'));
    expect([await newer.gateway.closed, bridge.manifests().length]).to.deep.equal([1001, 1]);
  });

  it("finish a stand-in's call that outlasts the closed tab's time to live", async () => {
    const answer$ = new Subject();
    const [, newer] = [await open(tabApp('older', answer$)), await open(tabApp('newer'))];
    const clock = await close(newer);
    clock.tick(1500);
    newer.gateway.send(invoke('slow', {}));
    await newer.gateway.next();
    clock.tick(59_000);
    answer$.next('done');
    answer$.complete();
    expect(await newer.gateway.next()).to.deep.equal(result('done'));
  });

  it("cancel a stand-in's call if the connection that made it closes", async () => {
    const [older, newer] = [await open(tabApp('older')), await open(tabApp('newer'))];
    (await close(newer)).tick(1500);
    newer.gateway.send(invoke('endless'));
    await newer.gateway.next();
    const settled = until(older.app.events$);
    newer.gateway.close();
    expect((await settled).outcome).to.equal('cancelled');
  });
});
