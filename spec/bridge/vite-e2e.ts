import { mkdirSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect } from 'chai';
import { tesseron } from 'tesseron-rx/bridge';
import { createServer } from 'vite';
import { afterTest, scratchDir } from '../support/cleanup.js';
import { startAgent } from '../support/mcp-clients.js';
import { manifestsIn } from '../support/sockets.js';
import { launchChromium } from '../support/chromium.js';

const PAGE = `<output></output><script type="module" src="/main.js"></script>`;
const MAIN = `
  import { action, createApp } from 'tesseron-rx';
  import { connect } from 'tesseron-rx/browser';
  const app = createApp({ id: 'page', name: 'Page' });
  app.register(action({ name: 'where', handler: (_, ctx) => ({ origin: ctx.origin, ...ctx.agentCapabilities }) }));
  connect(app).subscribe((state) => Object.assign(document.querySelector('output'), { className: state.status, textContent: state.claimCode ?? state.status }));
  import.meta.hot.on('greet', (text) => (document.title = text));`;

describe('the Vite plugin, on a real Vite server', () => {
  it("pairs a page, leaves Vite's own socket alone, survives a restart and cleans up", async () => {
    const [agent, browser] = await Promise.all([startAgent(), launchChromium()]);
    afterTest(() => Promise.all([agent.client.close(), browser.close()]));
    const root = scratchDir();
    writeFileSync(join(root, 'index.html'), PAGE);
    writeFileSync(join(root, 'main.js'), MAIN);
    mkdirSync(agent.manifestDir, { recursive: true });
    const vite = await createServer({
      root,
      configFile: false,
      logLevel: 'error',
      plugins: [tesseron({ manifestDir: agent.manifestDir })],
      resolve: {
        alias: {
          'tesseron-rx/browser': resolve('lib/browser/index.ts'),
          'tesseron-rx': resolve('lib/index.ts'),
        },
      },
      server: { host: '127.0.0.1', port: 0, fs: { allow: [root, resolve('.')] } },
    });
    afterTest(() => vite.close());
    const [url] = (await vite.listen()).resolvedUrls.local;

    const page = await browser.newPage();
    await page.goto(url);
    const code = await page.locator('.unclaimed').textContent();
    await agent.claim(code);
    expect(await agent.output('page__where')).to.include({
      origin: new URL(url).origin,
      sampling: true,
      elicitation: true,
    });
    vite.hot.send('greet', 'hot');
    await page.waitForFunction('document.title === "hot"');

    await vite.restart();
    expect(await page.locator('.unclaimed').textContent()).not.to.equal(code);
    await vite.close();
    await page.locator('.waiting').waitFor();
    expect(manifestsIn(agent.manifestDir)).to.be.empty;
  });
});
