import { once } from 'node:events';
import { createServer } from 'node:http';
import { Injector, runInInjectionContext, signal } from '@angular/core';
import { toObservable } from '@angular/core/rxjs-interop';
import { bootstrapApplication } from '@angular/platform-browser';
import { provideServerRendering, renderApplication } from '@angular/platform-server';
import { expect } from 'chai';
import { firstValueFrom, fromEvent, NEVER, Subject, take, tap, timer, toArray } from 'rxjs';
import sinon from 'sinon';
import { action, ErrorCode } from 'tesseron-rx';
import {
  expose,
  injectTesseron,
  provideTesseron,
  signalResource,
  withBridge,
  withPanel,
  withWebMcp,
} from 'tesseron-rx/angular';
import { invoke, read, result, testAgent, value } from 'tesseron-rx/testing';
import { WebSocket } from 'ws';
import { boom, failureOf, until } from '../support/apps.js';
import { startBridge } from '../support/bridges.js';
import { afterTest } from '../support/cleanup.js';
import { changeDetection, component, startApplication } from './application.js';

function setGlobal(name, value) {
  const before = globalThis[name];
  globalThis[name] = value;
  afterTest(() => (globalThis[name] = before));
  return value;
}

const spyOnSockets = () =>
  setGlobal(
    'WebSocket',
    sinon.spy(function (url) {
      return new WebSocket(url, { origin: 'http://localhost' });
    }),
  );

/** Long enough for `connect` to dial, which it does on a timer of no delay. */
const afterTimers = () => firstValueFrom(timer(0));

const statusView = () =>
  component(
    { template: '{{ state().status }}' },
    class {
      state = injectTesseron().state;
      checks = 0;
      ngDoCheck() {
        this.checks++;
      }
    },
  );

describe('provideTesseron', () => {
  it('is named by the error of an application that lacks it', () => {
    expect(() =>
      runInInjectionContext(Injector.create({ providers: [] }), injectTesseron),
    ).to.throw('add provideTesseron()');
  });

  it('refuses a feature that was not called', () => {
    expect(() => provideTesseron({ id: 'a', name: 'A' }, withBridge)).to.throw('a feature is what');
  });

  it('starts the application even if a feature fails', async () => {
    const { errors } = await startApplication({ features: [{ start: boom }] });
    expect(errors.map(({ message }) => message)).to.deep.equal(['boom']);
  });

  it('renders on a server, where nothing connects, publishes or throws', async () => {
    const [sockets, onError, registerTool] = [spyOnSockets(), sinon.spy(), sinon.spy()];
    setGlobal('document', { modelContext: { registerTool } });
    const root = component(
      { template: '{{ state().status }}' },
      class {
        state = injectTesseron().state;
        constructor() {
          expose(
            action({ name: 'run', handler: boom }),
            signalResource({ name: 'one', signal: signal(1) }),
          );
        }
      },
    );
    const bridge = withBridge({ url: (await startBridge()).url, enabled: true });
    const providers = [
      changeDetection(),
      provideServerRendering(),
      provideTesseron({ id: 'a', name: 'A', onError }, bridge, withWebMcp(), withPanel()),
    ];
    const html = await renderApplication(
      (context) =>
        bootstrapApplication(root, { providers }, context).then((ref) =>
          afterTimers().then(() => ref),
        ),
      { document: '<test-root></test-root>' },
    );
    expect(html).to.include('>waiting</test-root>');
    expect([sockets.args, registerTool.args, onError.args]).to.deep.equal([[], [], []]);
  });
});

describe('withBridge', () => {
  beforeEach(spyOnSockets);

  it('shows each state, serves an agent, and disconnects with the application', async () => {
    const bridge = await startBridge();
    const { state, text, inContext, application } = await startApplication({
      root: statusView(),
      features: [withBridge({ url: bridge.url, resume: false })],
    });
    inContext(() => expose(action({ name: 'run', handler: () => 'ran' })));
    const state$ = inContext(() => toObservable(state));
    const { claimCode } = await until(state$, ({ status }) => status === 'unclaimed');
    expect(await text()).to.equal('unclaimed');
    const gateway = await bridge.claim(claimCode);
    await until(state$, ({ status }) => status === 'claimed');
    gateway.send(invoke('run'));
    expect([await gateway.next(), await text()]).to.deep.equal([result('ran'), 'claimed']);
    application.destroy();
    await once(globalThis.WebSocket.firstCall.returnValue, 'close');
  });

  it('checks nothing while an agent only reads', async () => {
    const bridge = await startBridge();
    const { state, root, text, inContext } = await startApplication({
      root: statusView(),
      features: [withBridge({ url: bridge.url, resume: false })],
    });
    inContext(() => expose(signalResource({ name: 'one', signal: signal(1) })));
    const state$ = inContext(() => toObservable(state));
    const gateway = await bridge.claim((await until(state$, (now) => now.claimCode)).claimCode);
    await until(state$, ({ status }) => status === 'claimed');
    await text();
    const { checks } = root;
    gateway.send(read('one'));
    expect([await gateway.next(), await text(), root.checks]).to.deep.equal([
      value(1),
      'claimed',
      checks,
    ]);
  });

  it('is stable, and checks nothing, while it retries', async () => {
    const server = createServer().listen(0, '127.0.0.1');
    afterTest(() => server.close());
    await once(server, 'listening');
    const attempts$ = fromEvent(server, 'upgrade').pipe(tap(([, socket]) => socket.destroy()));
    const threeAttempts = firstValueFrom(attempts$.pipe(take(3), toArray()));
    const { root, text } = await startApplication({
      root: statusView(),
      features: [withBridge({ url: `ws://127.0.0.1:${server.address().port}` })],
    });
    const { checks } = root;
    await threeAttempts;
    expect([await text(), root.checks]).to.deep.equal(['waiting', checks]);
  });

  for (const [where, enabled, isDevMode, sockets] of [
    ['in development', undefined, true, 1],
    ['in production', undefined, false, 0],
    ['in production if it is enabled', true, false, 1],
    ['if it is disabled', false, true, 0],
  ])
    it(`${sockets ? 'connects' : 'only waits'} ${where}`, async () => {
      const { app } = await startApplication();
      const feature = withBridge({ url: (await startBridge()).url, enabled });
      if (!isDevMode) setGlobal('ngDevMode', false);
      const connection = feature.connect(app)?.subscribe();
      await afterTimers();
      connection?.unsubscribe();
      expect(globalThis.WebSocket.callCount).to.equal(sockets);
    });
});

describe('withWebMcp', () => {
  it('publishes until the application is destroyed', async () => {
    const tools$ = new Subject();
    const registerTool = (tool, { signal }) => tools$.next({ ...tool, signal });
    setGlobal('document', { modelContext: { registerTool } });
    const { inContext, application } = await startApplication({ features: [withWebMcp()] });
    const published = until(tools$, ({ name }) => name === 'run');
    inContext(() => expose(action({ name: 'run', handler: () => 'ran' })));
    const { execute, signal } = await published;
    expect(await execute({})).to.include('ran');
    const withdrawn = once(signal, 'abort');
    application.destroy();
    await withdrawn;
  });
});

describe('injectTesseron', () => {
  it('stays waiting with no bridge', async () => {
    expect((await startApplication()).state()).to.deep.equal({ status: 'waiting' });
  });

  it('shows a call as it goes, keeping its last percent and message', async () => {
    const { app, agent, calls } = await startApplication();
    const output$ = new Subject();
    const handler = (_, ctx) => {
      ctx.progress({ percent: 40 });
      ctx.progress({ message: 'Nearly' });
      ctx.progress({ data: 1 });
      ctx.log('A log is no progress');
      return output$.pipe(take(1));
    };
    app.register(action({ name: 'run', handler }));
    const call = agent.call('run', { n: 1 });
    const [{ invocationId, ...running }] = calls();
    const shown = { actionName: 'run', input: { n: 1 }, percent: 40, message: 'Nearly' };
    expect(running).to.deep.equal({ ...shown, status: 'running' });
    output$.next('done');
    await call;
    expect(calls()[0]).to.deep.include({
      ...shown,
      invocationId,
      status: 'succeeded',
      output: 'done',
    });
    expect(calls()[0].durationMs).to.be.a('number');
  });

  it('shows failures and cancels, also when a later agent uses an id again', async () => {
    const { app, agent, calls } = await startApplication();
    app.register(
      action({ name: 'fail', handler: boom }),
      action({ name: 'wait', handler: () => NEVER }),
    );
    await failureOf(agent.call('fail'));
    testAgent(app).call('wait').cancel();
    expect(calls().map(({ status, error }) => [status, error.code])).to.deep.equal([
      ['cancelled', ErrorCode.Cancelled],
      ['failed', ErrorCode.HandlerError],
    ]);
  });

  it('keeps the newest 50 calls', async () => {
    const { app, agent, calls } = await startApplication();
    app.register(action({ name: 'echo', handler: ({ n }) => n }));
    for (let n = 1; n <= 60; n++) await agent.call('echo', { n });
    expect([calls().length, calls()[0].output, calls()[49].output]).to.deep.equal([50, 60, 11]);
  });
});
