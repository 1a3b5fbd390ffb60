import { createServer } from 'node:http';
import { expect } from 'chai';
import { build } from 'esbuild';
import { chromium } from 'playwright-core';
import { firstValueFrom, ReplaySubject } from 'rxjs';
import sinon from 'sinon';
import { attachBridge } from 'tesseron-rx/bridge';
import { invoke, subscribe } from 'tesseron-rx/testing';
import { listening$ } from '../../lib/node/host/binding.js';
import { launchChromium } from '../support/chromium.js';
import { afterTest, owned } from '../support/cleanup.js';
import { startAgent } from '../support/mcp-clients.js';
import { attach, manifestsIn } from '../support/sockets.js';

const MAIN = `
  import { BehaviorSubject, map, Subject, take } from 'rxjs';
  import { action, createApp, resource } from './lib/index.ts';
  import { connect } from './lib/browser/index.ts';
  window.errors = [];
  const app = createApp({ id: 'page', name: 'Page', onError: ({ message }) => errors.push(message) });
  const store = new BehaviorSubject({ step: 0 });
  function churn(_, ctx) {
    const padding = 'x'.repeat(60_000);
    for (let step = 1; step <= 1500; step++) {
      store.next({ step, padding });
      ctx.log('step');
    }
  }
  function grow() {
    for (let index = 0; index < 600; index++)
      app.register(action({ name: 'new' + index, description: 'Long. '.repeat(100), handler: () => index }));
  }
  const gate = new Subject();
  const large = () => gate.pipe(take(1), map(() => 'x'.repeat(6e6)));
  app.register(
    action({ name: 'grow', handler: grow }),
    action({ name: 'large', handler: large }),
    action({ name: 'release', handler: () => gate.next() }),
    action({ name: 'where', handler: () => ({ at: location.pathname, restored: !!window.restored }) }),
    action({ name: 'churn', description: 'Long. '.repeat(20_000), handler: churn }),
    resource({ name: 'store', source: store }),
  );
  addEventListener('pageshow', (event) => (window.restored = event.persisted));
  const state$ = connect(app);
  state$.subscribe((state) => (window.state = state));
  state$.subscribe((state) => (document.title = state.standby ? 'standby' : state.status));`;

const APP =
  '<a href="/second">Second</a> <a href="/elsewhere">Elsewhere</a><script src="/main.js"></script>';

/** Playwright turns that cache off by default. */
function launchWithBackForwardCache(flags) {
  const launch = sinon.stub(chromium, 'launch').callsFake((options) => {
    launch.restore();
    return chromium.launch({ ...options, ignoreDefaultArgs: ['--disable-back-forward-cache'] });
  });
  return launchChromium(flags);
}

describe('tabs in Chromium', () => {
  let script, browser, context, agent, port, bridgeErrors$;

  before(async () => {
    const bundling = build({
      stdin: { contents: MAIN, resolveDir: '.' },
      bundle: true,
      write: false,
    });
    browser = await launchWithBackForwardCache(['--host-resolver-rules=MAP site.test 127.0.0.1']);
    script = (await bundling).outputFiles[0].text;
  });
  after(() => browser.close());

  beforeEach(async () => {
    [agent, context] = await Promise.all([startAgent(), browser.newContext()]);
    afterTest(() => Promise.all([agent.client.close(), context.close()]));
    const server = createServer(({ url }, response) => {
      const type = url === '/main.js' ? 'text/javascript' : 'text/html';
      response.setHeader('content-type', `${type}; charset=utf-8`);
      response.end({ '/main.js': script, '/elsewhere': '<title>elsewhere</title>' }[url] ?? APP);
    });
    await new Promise((resolve) =>
      owned(
        listening$(server, { host: '127.0.0.1', port: 0 }, expect.fail as any).subscribe(resolve),
      ),
    );
    port = (server.address() as any).port;
    bridgeErrors$ = new ReplaySubject();
    const onError = (error) => bridgeErrors$.next(error.message);
    owned(attachBridge(server, { manifestDir: agent.manifestDir, onError }));
  });

  /** Playwright loses a page that comes back from the cache, so this asks the browser itself. */
  async function open(path, host = '127.0.0.1') {
    const page = await context.newPage();
    await page.goto(`http://${host}:${port}${path}`);
    const devTools = await context.newCDPSession(page);
    const run = async (expression) =>
      (await devTools.send('Runtime.evaluate', { expression, returnByValue: true })).result.value;
    async function until(expression) {
      for (;;) {
        // A navigation fails the question that is under way.
        const value = await run(expression).catch((error) => {
          if (page.isClosed()) throw error;
        });
        if (value) return value;
      }
    }
    return {
      page,
      run,
      until,
      shows: (title, at = path) =>
        until(`document.title === '${title}' && location.pathname === '${at}'`),
      follow: (href) => run(`document.querySelector('[href="${href}"]').click()`),
    };
  }

  async function paired(path) {
    const tab = await open(path);
    await agent.claim(await tab.until('window.state?.claimCode'));
    await tab.shows('claimed');
    return tab;
  }

  /** A tab, and the socket of a gateway that has claimed it. */
  async function bound() {
    const tab = await open('/first');
    const claimCode = await tab.until('window.state?.claimCode');
    const [{ transport: endpoint }] = manifestsIn(agent.manifestDir);
    return { tab, gateway: await attach({ endpoint, claimCode }) };
  }

  const where = () => agent.output('page__where');

  it('fail a call while the page is in the back/forward cache, and serve again after Back', async () => {
    const tab = await paired('/first');
    await tab.follow('/elsewhere');
    await tab.shows('elsewhere', '/elsewhere');
    expect(await agent.failure('page__where')).to.include('The page is closed');
    await tab.run('history.back()');
    await tab.shows('claimed');
    expect(await where()).to.deep.equal({ at: '/first', restored: true });
  });

  it('keep their pairing across a link to another page of the app, Back and Forward', async () => {
    const tab = await paired('/first');
    await tab.follow('/second');
    await tab.shows('claimed', '/second');
    expect(await where()).to.deep.equal({ at: '/second', restored: false });
    for (const [move, at] of [
      ['back', '/first'],
      ['forward', '/second'],
    ]) {
      await tab.run(`history.${move}()`);
      await tab.shows('claimed', at);
      expect(await where()).to.deep.equal({ at, restored: true });
    }
    expect(manifestsIn(agent.manifestDir)).to.have.length(1);
  });

  it('wait on standby through a reload of the serving tab, and take over when it closes', async () => {
    const [first, second] = [await paired('/first'), await paired('/second')];
    await first.shows('standby');
    await second.page.reload();
    await second.shows('claimed');
    expect(await where()).to.include({ at: '/second' });
    expect(manifestsIn(agent.manifestDir)).to.have.length(2);
    await first.shows('standby');

    await second.page.close();
    await first.shows('claimed');
    expect(await where()).to.include({ at: '/first' });
  });

  it('send one list for 600 actions that are registered in one task', async () => {
    const { gateway } = await bound();
    gateway.send(invoke('grow'));
    const { params } = await gateway.find(({ method }) => method === 'actions/list_changed');
    expect(params.actions.filter(({ name }) => name.startsWith('new'))).to.have.length(600);
  });

  it('deliver 14 answers of 6 MB that are ready at once', async () => {
    const { gateway } = await bound();
    const ids = Array.from({ length: 14 }, (_, index) => `large-${index}`);
    gateway.send(...ids.map((id) => invoke('large', {}, { id })), invoke('release'));
    const lengths = [];
    await gateway.find(({ id, result }) => {
      if (ids.includes(id)) lengths.push(result?.output.length);
      return lengths.length === ids.length;
    });
    expect(lengths).to.deep.equal(ids.map(() => 6e6));
  });

  it('deliver the last value of a store that changes 1,500 times in one task', async () => {
    const { tab, gateway } = await bound();
    gateway.send(subscribe('store', { id: 's' }), invoke('churn'));
    let [logs, lastStep, isAnswered] = [0, 0, false];
    await gateway.find(({ id, method, params }) => {
      if (method === 'log') logs += params.meta?.dropped ?? 1;
      if (method === 'resources/updated') lastStep = params.value.step;
      isAnswered ||= id === '1';
      return isAnswered && logs >= 1500;
    });
    expect([logs, lastStep]).to.deep.equal([1500, 1500]);
    expect(await tab.run('errors.join()')).to.match(/^Dropped \d+ logs/);
  });

  it('hear why the bridge refuses their origin, as the bridge does', async () => {
    const tab = await open('/first', 'site.test');
    const naming = new RegExp(`http://site\\.test:${port}.*allowedOrigins`);
    expect(await tab.until('errors[0]')).to.match(naming);
    expect(await firstValueFrom(bridgeErrors$)).to.match(naming);
  });
});
