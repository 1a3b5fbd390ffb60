import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { stripVTControlCharacters } from 'node:util';
import { expect } from 'chai';
import { failureOf } from '../support/apps.js';
import { afterTest, scratchDir } from '../support/cleanup.js';
import { startAgent } from '../support/mcp-clients.js';
import { launchChromium } from '../support/chromium.js';

async function addressFrom(server) {
  for await (const line of createInterface({ input: server.stdout })) {
    const [url] = /http:\/\/127\.0\.0\.1:\d+\//.exec(stripVTControlCharacters(line)) ?? [];
    if (url) return url;
  }
  throw new Error('ng serve stopped before it listened');
}

describe('the Angular sample, driven by a real MCP client', () => {
  let home, server, url, browser, context, agent, page, faults;

  const codeOn = (tab) => tab.getByRole('status').locator('code').textContent();
  const connected = (tab) => tab.getByText('Spec agent is connected').waitFor();
  const todosOn = (tab) => tab.locator('.todos span').allTextContents();
  const hasTool = async (name) => (await agent.tools(name)).length > 0;

  /** The picture for the docs: set SCREENSHOTS to a folder. */
  const shoot = (name) =>
    process.env.SCREENSHOTS && page.screenshot({ path: `${process.env.SCREENSHOTS}/${name}.png` });

  before(async () => {
    home = scratchDir();
    const args = [
      '--import',
      'tsx',
      'samples/angular/start.ts',
      '--host',
      '127.0.0.1',
      '--port',
      '0',
    ];
    server = spawn(process.execPath, args, {
      env: { ...process.env, HOME: home, USERPROFILE: home },
      stdio: ['ignore', 'pipe', 'inherit'],
    });
    [url, browser] = await Promise.all([addressFrom(server), launchChromium()]);
    server.stdout.resume();
  });

  after(async () => {
    await browser?.close();
    if (server.kill()) await once(server, 'exit');
  });

  beforeEach(async () => {
    [context, agent] = await Promise.all([
      browser.newContext({ viewport: { width: 1000, height: 420 } }),
      startAgent(undefined, { home }),
    ]);
    afterTest(() => Promise.all([context.close(), agent.client.close()]));
    faults = [];
    context.on('weberror', (fault) => faults.push(fault.error()));
    page = await context.newPage();
    await page.goto(url);
    const code = await codeOn(page);

    await agent.claim(code);
    await connected(page);
  });

  afterEach(() => expect(faults).to.be.empty);

  it('shows an import as it runs, and stops it on a cancel', async () => {
    const percents = [];
    await agent.output(
      'todo__importTodos',
      { items: ['Book the train', 'Water the plants'] },
      { onprogress: ({ progress }) => percents.push(progress) },
    );
    await agent.output('todo__toggleTodo', { id: 1 });
    await page.locator('.todos .done').waitFor();
    expect([percents, await todosOn(page)]).to.deep.equal([
      [50, 100],
      ['Book the train', 'Water the plants'],
    ]);

    const cancel = new AbortController();
    const items = [
      'Pack a bag',
      'Charge the camera',
      'Print the tickets',
      'Buy snacks',
      ...Array(26).fill('More'),
    ];
    const importing = failureOf(
      agent.call('todo__importTodos', { items }, { signal: cancel.signal }),
    );
    await page.locator('progress[value]').waitFor();
    await page.getByText('Print the tickets').waitFor();
    await shoot('importing');
    cancel.abort();
    await Promise.all([importing, page.locator('.badge.cancelled').waitFor()]);
    expect((await todosOn(page)).length).to.be.within(5, 31);
  });

  it('clears what the user ticked only after a confirmation', async () => {
    await page.getByLabel('New todo').fill('Milk');
    await page.keyboard.press('Enter');
    await page.getByRole('checkbox').check();
    for (const [action, removed] of [
      ['decline', 0],
      ['accept', 1],
    ]) {
      agent.onElicit = () => ({ action });
      expect(await agent.output('todo__clearCompleted')).to.deep.equal({ removed });
    }
    await page.getByText('Nothing to do yet').waitFor();
  });

  it('keeps markup as text', async () => {
    const text = '<img src=x onerror="document.title=1"><b>bold</b>';
    await agent.output('todo__addTodo', { text });
    await page.locator('.todos span').waitFor();
    expect([await todosOn(page), await page.locator('img, b').count()]).to.deep.equal([[text], 0]);
  });

  it('stays paired across a reload', async () => {
    await page.reload();
    await agent.output('todo__addTodo', { text: 'After the reload' });
    await Promise.all([connected(page), page.getByText('After the reload').waitFor()]);
  });

  it('gives a second tab, and a duplicated one, a code of its own', async () => {
    const second = await context.newPage();
    await second.goto(url);
    // A window that a page opens starts with a copy of its sessionStorage, as a duplicated tab does.
    const [duplicate] = await Promise.all([
      context.waitForEvent('page'),
      page.evaluate('void window.open(location.href)'),
    ]);
    expect(await codeOn(second)).not.to.equal(await codeOn(duplicate));
    await agent.output('todo__addTodo', { text: 'In the first tab' });
    await page.getByText('In the first tab').waitFor();
    await agent.claim(await codeOn(second));
    await agent.output('todo__addTodo', { text: 'In the second tab' });
    await second.getByText('In the second tab').waitFor();
    expect(await todosOn(page)).to.deep.equal(['In the first tab']);
  });

  it("offers the lazy route's action only while the route is open", async () => {
    const visit = (name) =>
      Promise.all([agent.next('tools/list_changed'), page.getByRole('link', { name }).click()]);
    expect(await hasTool('todo__countTodos')).to.be.false;
    await visit('Insights');
    expect(await agent.output('todo__countTodos')).to.deep.equal({ open: 0, done: 0 });

    await visit('List');
    expect(await hasTool('todo__countTodos')).to.be.false;
  });

  it('shows a fresh code when the agent leaves', async () => {
    await agent.client.close();
    expect(await codeOn(page)).to.match(/^\w{4}-\w{2}$/);
  });
});
