import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { createInterface } from 'node:readline';
import { expect } from 'chai';
import { buildSync } from 'esbuild';
import { BehaviorSubject, NEVER } from 'rxjs';
import { action, resource } from 'tesseron-rx';
import { attachBridge } from 'tesseron-rx/bridge';
import { as, authenticate, counted, serve } from '../mcp/support.js';
import { appOf } from '../support/apps.js';
import { launchChromium } from '../support/chromium.js';
import { afterTest, owned, scratchDir } from '../support/cleanup.js';
import { freePort } from '../support/redis.js';

declare const client: any, call: any, first: any;

describe('in a real browser', () => {
  let browser, page, origin, scripts;
  before(async () => {
    browser = await launchChromium();
    scripts = buildSync({
      entryPoints: ['spec/react/page.js'],
      bundle: true,
      splitting: true,
      format: 'esm',
      outdir: '/',
      write: false,
    }).outputFiles;
  });
  after(() => browser.close());

  beforeEach(async () => {
    const server = createServer((req, res) => {
      const script = scripts.find(({ path }) => path === req.url);
      res.setHeader('content-type', script ? 'text/javascript' : 'text/html');
      res.end(
        script?.text ?? '<!doctype html><body><script type="module" src="/page.js"></script>',
      );
    });
    owned(attachBridge(server, { manifestDir: scratchDir() }));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    afterTest(() => server.close().closeAllConnections());
    origin = `http://127.0.0.1:${(server.address() as any).port}`;
    page = await browser.newPage();
    afterTest(() => page.close());
    await page.goto(origin);
    await page.evaluate(async () => {
      while (!(await first(client.tools$)).add) await new Promise(requestAnimationFrame);
    });
  });

  describe('the React hooks, under StrictMode,', () => {
    it('give each of several calls at once the state that the one before it left', async () => {
      expect(
        await page.evaluate(() => Promise.all([call('add', { by: 1 }), call('add', { by: 1 })])),
      ).to.deep.equal([1, 2]);
      expect(
        await page.evaluate(() =>
          Promise.all([call('addLater', { by: 1 }), call('addLater', { by: 1 })]),
        ),
      ).to.deep.equal([3, 4]);
      expect(
        await page.evaluate(() => Promise.all([call('add', { by: 1 }), call('double')])),
      ).to.deep.equal([5, 10]);
    });

    it('answer once the state is in the page and in its resource', async () => {
      const seen = await page.evaluate(() =>
        call('add', { by: 3 }).then(async () => [
          document.querySelector('output').textContent,
          await first(client.read$('count')),
        ]),
      );
      expect(seen).to.deep.equal(['3', { count: 3 }]);
    });

    it('announce nothing for a render, and tell a watcher only of changes', async () => {
      const heard = await page.evaluate(async () => {
        const [lists, values] = [[], []];
        client.tools$.subscribe((tools) => lists.push(Object.keys(tools).length));
        client.watch$('count').subscribe(({ count }) => values.push(count));
        for (const by of [1, 0, 1]) await call('add', { by });
        return { lists, values };
      });
      expect(heard).to.deep.equal({ lists: [5], values: [0, 1, 2] });
    });

    it('cancel open calls on unmount, but not the one that caused it', async () => {
      const outcomes = await page.evaluate(async () => {
        const waiting = call('wait').catch(({ code }) => code);
        return [
          await call('leave'),
          await waiting,
          (globalThis as any).reason,
          await first(client.tools$),
        ];
      });
      expect(outcomes).to.deep.equal(['left', -32001, 'cancelled', {}]);
    });

    it("show the bridge's claim code", async () => {
      await page.getByText(/^\w{4}-\w{2}$/).waitFor();
    });
  });

  it('mcpClient calls, answers, watches and cancels across origins', async () => {
    const work$ = counted(NEVER);
    const app = appOf(
      action({ name: 'ask', handler: (_, ctx) => ctx.confirm$('?') }),
      action({ name: 'wait', handler: () => work$ }),
      resource({ name: 'live', source: new BehaviorSubject('now') }),
    );
    const { url } = await serve(app, { authenticate, allowedOrigins: [origin] });
    const seen = await page.evaluate(
      `(async () => {
        const remote = mcpClient('${url}', { headers: ${JSON.stringify(as('ann'))}, onElicit: () => ({ action: 'accept' }) });
        globalThis.waiting = remote.call$('wait').subscribe();
        return [await first(remote.call$('ask')), await first(remote.watch$('live')), await first(mcpClient('${url}').call$('ask')).catch(({ code }) => code)];
      })()`,
    );
    expect(seen).to.deep.equal([true, 'now', -32009]);
    await work$.has(1);
    await page.evaluate('waiting.unsubscribe()');
    await work$.has(0);
  });
});

describe('the React sample', () => {
  it('searches, and joins its export again after a reload', async () => {
    const sample = spawn(process.execPath, ['--import=tsx', 'samples/react/start.ts'], {
      env: { ...process.env, PORT: String(await freePort()) },
      stdio: ['ignore', 'pipe', 'inherit'],
    });
    afterTest(() => sample.kill('SIGKILL'));
    const [line] = await once(createInterface(sample.stdout), 'line');
    const browser = await launchChromium();
    afterTest(() => browser.close());
    const page = await browser.newPage();
    await page.goto(line.split(' ').at(-1));
    await page.getByRole('searchbox').pressSequentially('march');
    await page.waitForFunction(() => document.querySelectorAll('tbody tr').length === 2);
    await page.getByRole('button', { name: 'Export the year' }).click();
    await page.getByText(/Exported (February|March|April)/).waitFor();
    await page.reload();
    const csv = decodeURIComponent(
      await page.getByRole('link', { name: 'Download orders.csv' }).getAttribute('href'),
    );
    expect(csv.trim().split('\n')).to.have.length(25);
  });
});
