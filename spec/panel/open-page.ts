import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect } from 'chai';
import { build } from 'esbuild';
import { launchChromium } from '../support/chromium.js';
import { afterTest } from '../support/cleanup.js';

const POLICY =
  "default-src 'none'; script-src 'self'; require-trusted-types-for 'script'; trusted-types 'none'";
const HTML = `<!doctype html><meta charset="utf-8"><title>Shop</title>
<meta name="viewport" content="width=device-width"><meta name="color-scheme" content="light dark">
<script type="module" src="/page.js"></script>`;

/** Gives a function that opens `page.ts` in Chromium, under a strict Content Security Policy. */
export function pageOpener() {
  let browser, server;

  before(async () => {
    const { outputFiles } = await build({
      entryPoints: ['spec/panel/page.ts'],
      bundle: true,
      format: 'esm',
      write: false,
    });
    server = createServer(({ url }, response) => {
      const [type, body] =
        url === '/page.js' ? ['javascript', outputFiles[0].text] : ['html', HTML];
      response.writeHead(200, {
        'content-type': `text/${type}`,
        'content-security-policy': POLICY,
      });
      response.end(body);
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    browser = await launchChromium(['--enable-features=WebMCP']);
  });

  after(async () => {
    await browser?.close();
    server?.close();
  });

  return async (options = {}) => {
    const page = await browser.newPage({ viewport: { width: 1000, height: 640 }, ...options });
    afterTest(async () => {
      const faults = await page.evaluate('shop.faults');
      await page.close();
      expect(faults).to.deep.equal([]);
    });
    await page.goto(`http://127.0.0.1:${server.address().port}/`);
    return page;
  };
}
