import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect } from 'chai';
import { build } from 'esbuild';
import { launchChromium } from '../support/chromium.js';
import { afterTest } from '../support/cleanup.js';

describe('publish, in Chromium', () => {
  let browser, server, page;
  const call = (name, input = {}) =>
    page.evaluate(`call(${JSON.stringify(name)}, ${JSON.stringify(input)})`);

  /** Resolves once the page has published, and fails the test if the page throws. */
  async function open(browser) {
    const page = await browser.newPage();
    const uncaught = [];
    page.on('pageerror', (error) => uncaught.push(error));
    afterTest(async () => {
      await page.close();
      expect(uncaught).to.be.empty;
    });
    await page.goto(`http://127.0.0.1:${server.address().port}/`);
    await page.waitForFunction('document.title');
    return page;
  }

  before(async () => {
    const { outputFiles } = await build({
      entryPoints: ['spec/webmcp/page.js'],
      bundle: true,
      format: 'esm',
      write: false,
    });
    server = createServer(({ url }, response) => {
      const isScript = url === '/page.js';
      response.setHeader('content-type', isScript ? 'text/javascript' : 'text/html');
      response.end(
        isScript ? outputFiles[0].text : '<script type="module" src="page.js"></script>',
      );
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    browser = await launchChromium(['--enable-features=WebMCP']);
  });
  beforeEach(async () => void (page = await open(browser)));
  after(async () => {
    await browser?.close();
    server?.close();
  });

  it('publishes every tool but the one that the page has taken', async () => {
    expect(await page.title()).to.equal('published');
    expect(await page.evaluate('names()')).to.deep.equal(
      'add confirm leave nothing read_resource taken wait'.split(' '),
    );
    const hints = 'tools().then((all) => all.find(({ name }) => name === "add").annotations)';
    expect(await page.evaluate(hints)).to.include({ readOnlyHint: true });
    const errors = await page.evaluate('errors');
    expect(errors).to.have.length(1);
    expect(errors[0]).to.include('"taken" is not published');
    await page.evaluate('subscription.unsubscribe()');
    await page.waitForFunction('names().then((names) => names.length === 1)');
    expect(await page.evaluate('names()')).to.deep.equal(['taken']);
  });

  it('gives outputs, failures and resources', async () => {
    expect(await call('add', { a: 1, b: '2' })).to.equal('{"sum":3}');
    expect(await call('nothing')).to.equal('null');
    expect(JSON.parse(await call('add', { a: 1, b: 'two' }))).to.deep.equal({
      isError: true,
      error: 'InputValidation (-32004): b: expected number, received string',
    });
    expect(await call('read_resource', { name: 'title' })).to.equal('published');
  });

  it("asks in the page's dialog", async () => {
    page.once('dialog', (dialog) => dialog.accept());
    expect(await call('confirm')).to.equal('true');
  });

  it('answers an action that withdraws itself, and then unregisters it', async () => {
    await page.evaluate(`void (globalThis.changed = new Promise((resolve) =>
      document.modelContext.addEventListener('toolchange', resolve)))`);
    expect(await call('leave')).to.equal('left');
    expect(await page.evaluate('changed.then(names)')).not.to.include('leave');
  });

  it('cancels a call that its caller aborts', async function () {
    // An older Chromium gives a tool no signal.
    if (parseInt(browser.version()) < 156) this.skip();
    const outcome = await page.evaluate(`new Promise((resolve) => {
      const abort = new AbortController();
      app.events$.subscribe(({ outcome }) => (outcome ? resolve(outcome) : abort.abort()));
      call('wait', {}, { signal: abort.signal }).catch(() => {});
    })`);
    expect(outcome).to.equal('cancelled');
  });

  it('is unsupported without the feature', async () => {
    const plain = await launchChromium();
    afterTest(() => plain.close());
    expect(await (await open(plain)).title()).to.equal('unsupported');
  });
});
