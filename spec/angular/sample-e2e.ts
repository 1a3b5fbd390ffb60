import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { promisify, stripVTControlCharacters } from 'node:util';
import { expect } from 'chai';
import { preview } from 'vite';
import { failureOf } from '../support/apps.js';
import { CLI } from '../support/bundled.js';
import { launchChromium } from '../support/chromium.js';
import { afterTest, scratchDir } from '../support/cleanup.js';
import { startAgent } from '../support/mcp-clients.js';

async function addressFrom(server) {
  for await (const line of createInterface({ input: server.stdout })) {
    const [url] = /http:\/\/127\.0\.0\.1:\d+\//.exec(stripVTControlCharacters(line)) ?? [];
    if (url) return url;
  }
  throw new Error('ng serve stopped before it listened');
}

const todosOn = (tab) => tab.locator('.todos span').allTextContents();
const inList = (tab, text) => tab.locator('.todos').getByText(text).waitFor();
const answer = (tab, name) => tab.locator('dialog').getByRole('button', { name }).click();

const faults = [];
const expectNoFaults = () => expect(faults.splice(0).join('\n')).to.equal('');

/** A tab in a fresh profile. */
async function openTab(browser, url) {
  const context = await browser.newContext({
    viewport: { width: 1500, height: 660 },
    deviceScaleFactor: process.env.SCREENSHOTS ? 1.5 : 1,
  });
  context.on('weberror', (fault) => faults.push(fault.error().stack));
  afterTest(() => context.close());
  const page = await context.newPage();
  await page.goto(url);
  return page;
}

describe('the Angular sample, driven by a real MCP client', () => {
  let home, server, url, browser, agent, page;

  const statusOn = (tab) => tab.locator('todo-agent-status');
  const codeOn = (tab) => statusOn(tab).locator('code').textContent();
  const connected = (tab) => statusOn(tab).getByText('Demo agent is connected').waitFor();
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
    [page, agent] = await Promise.all([
      openTab(browser, url),
      startAgent(undefined, { home, title: 'Demo agent' }),
    ]);
    afterTest(() => agent.client.close());
    await agent.claim(await codeOn(page));
    await connected(page);
  });

  afterEach(expectNoFaults);

  it('shows an import in the list and the panel as it runs, and stops it on a cancel', async () => {
    const percents = [];
    await page.locator('.badge').getByText('Connected to Demo agent').waitFor();
    await page.getByTitle(/^Inspect/).click();
    await agent.output('todo__addTodo', {
      text: 'Book the train',
      priority: 'high',
      due: '2031-05-14',
    });
    await agent.output(
      'todo__importTodos',
      { items: ['Water the plants', 'Find the passports'] },
      { onprogress: ({ progress }) => percents.push(progress) },
    );
    expect(percents).to.deep.equal([50, 100]);
    await agent.output('todo__toggleTodo', { id: 'Water the plants' });
    expect(await agent.failure('todo__addTodo', { text: ' book the TRAIN' })).to.include(
      'is already on the list',
    );
    await Promise.all([agent.output('todo__clearCompleted'), answer(page, 'No')]);
    await agent.output('todo__backUp');
    await agent.output('todo__draftTodo', { text: 'Call the hotel', due: '2031-05-16' });

    const cancel = new AbortController();
    const items = ['Pack a bag', 'Charge the camera', 'Print the tickets', 'Buy snacks'];
    for (let stop = 1; stop <= 26; stop++) items.push(`Plan stop ${stop}`);
    const importing = failureOf(
      agent.call('todo__importTodos', { items }, { signal: cancel.signal }),
    );
    await page.mouse.move(0, 0);
    await inList(page, 'Buy snacks');
    await page.getByRole('region', { name: 'Details' }).getByText('/30 done').first().waitFor();
    await shoot('sample');
    cancel.abort();
    await Promise.all([importing, page.locator('.call[data-kind=cancelled]').waitFor()]);
    const [, done] = /(\d+)\/30/.exec(
      await page.getByText('The last import was cancelled').textContent(),
    );
    expect(await agent.output('todo__addTodo', { text: 'Lock up' })).to.include({
      text: 'Lock up',
    });
    await inList(page, 'Lock up');
    expect(await todosOn(page), 'what was reported, and no more').to.have.length(Number(done) + 4);
  });

  const addByHand = async (tab, text) => {
    await tab.getByLabel('New todo').fill(text);
    await tab.keyboard.press('Enter');
  };

  it('imports past a duplicate, shows its progress in the page, and lets the user stop it', async () => {
    expect(await agent.output('todo__importTodos', { items: ['A', 'a', 'B'] })).to.deep.equal({
      added: 2,
      refused: ['"a" is already on the list'],
      stoppedByUser: false,
    });
    const importing = agent.output('todo__importTodos', {
      items: Array.from({ length: 100 }, (_, n) => `No. ${n}`),
    });
    await page.locator('todo-import').getByText('/100 done').waitFor();
    await page.getByRole('button', { name: 'Stop' }).click();
    const { added, stoppedByUser } = await importing;
    await page.getByLabel('Import').waitFor({ state: 'hidden' });
    expect([stoppedByUser, (await todosOn(page)).length]).to.deep.equal([true, added + 2]);
  });

  it('loses no todo that is added in another tab during an import, or just before a reload', async () => {
    const second = await page.context().newPage();
    await second.goto(url);
    const items = Array.from({ length: 12 }, (_, n) => `Imported ${n}`);
    const byHand = [];
    let output;
    void agent.output('todo__importTodos', { items }).then((result) => (output = result));
    while (!output) await addByHand(second, byHand[byHand.push(`By hand ${byHand.length}`) - 1]);
    await addByHand(second, 'Last');
    await second.reload();
    for (const tab of [page, second]) {
      await Promise.all([inList(tab, 'Last'), inList(tab, 'Imported 11')]);
      expect(await todosOn(tab)).to.have.members([...items, ...byHand, 'Last']);
    }
  });

  it('keeps a todo that is unticked while the dialog asks, and takes no stray key for an answer', async () => {
    await agent.output('todo__importTodos', { items: ['A', 'B'] });
    for (const id of ['a', 'b']) await agent.output('todo__toggleTodo', { id });
    await page.getByLabel('New todo').focus();
    const clearing = agent.output('todo__clearCompleted');
    await page.getByText('Delete 2 finished todos?').waitFor();
    await agent.output('todo__toggleTodo', { id: 'a' });
    await page.getByRole('button', { name: 'No' }).click({ trial: true });
    await page.keyboard.type('buy some milk\n');
    await answer(page, 'Yes');
    expect(await clearing).to.deep.equal({ removed: 1 });
    await page.getByLabel('Delete B').waitFor({ state: 'hidden' });
    expect(await todosOn(page)).to.deep.equal(['A']);
  });

  it('says what is wrong with a todo, for only as long as that is true', async () => {
    const alert = (text, state = 'visible') =>
      page.getByRole('alert').getByText(text).waitFor({ state });
    await addByHand(page, '  ');
    await alert('Type what needs doing');
    await addByHand(page, 'x'.repeat(201));
    await alert('may have 200 characters');
    await addByHand(page, 'Milk');
    await addByHand(page, 'milk');
    await alert('on the list already');
    expect(await page.getByLabel('New todo').inputValue()).to.equal('milk');

    await page.getByRole('button', { name: 'Back up' }).click();
    await page.getByText('Backed up.').waitFor();
    await page.getByLabel('Delete Milk').click();
    await alert('on the list already', 'hidden');
    await page.getByText('Backed up.').waitFor({ state: 'hidden' });
  });

  it('shows the list at an unknown URL', async () => {
    await page.goto(`${url}nowhere`);
    await page.getByText('Nothing to do yet').waitFor();
  });

  it("gives the focus back to the panel when the page's dialog closes", async () => {
    await agent.output('todo__addTodo', { text: 'A' });
    await agent.output('todo__toggleTodo', { id: 'a' });
    await page.getByTitle(/^Inspect/).click();
    await page.getByRole('tab', { name: 'Actions' }).click();
    await page.getByRole('option', { name: 'clearCompleted' }).click();
    await page.getByRole('button', { name: 'Run' }).click();
    await answer(page, 'No');
    await page.locator('.inspector:focus-within').waitFor();
  });

  it('saves a recording that becomes a passing spec, which fails once a handler is changed', async () => {
    await page.getByTitle(/^Inspect/).click();
    await agent.output('todo__importTodos', {
      items: Array.from({ length: 100 }, (_, n) => `No. ${n}`),
    });
    await agent.output('todo__toggleTodo', { id: 'No. 7' });
    await Promise.all([agent.output('todo__clearCompleted'), answer(page, 'Yes')]);
    await agent.failure('todo__addTodo', { text: 'no. 8' });
    await agent.output('todo__draftTodo', { text: 'Milk' });
    await agent.client.readResource({ uri: 'tesseron://todo/todos' });
    const [download] = await Promise.all([
      page.waitForEvent('download'),
      page.getByRole('button', { name: 'Save recording' }).click(),
    ]);

    // A copy as deep in the project as the sample, so that its paths resolve.
    const cwd = mkdtempSync(resolve('.cache', 'angular-'));
    afterTest(() => rmSync(cwd, { recursive: true }));
    cpSync('samples/angular', cwd, {
      recursive: true,
      filter: (path) => !/node_modules|\.angular/.test(path),
    });
    symlinkSync(resolve('samples/angular/node_modules'), join(cwd, 'node_modules'));
    const node = (...args) =>
      promisify(execFile)(process.execPath, args, { cwd, env: { ...process.env, NO_COLOR: '1' } });
    const ngTest = () => node('node_modules/@angular/cli/bin/ng.js', 'test', '--watch=false');

    const written = await node(
      ...CLI,
      'marbles',
      await download.path(),
      '--setup',
      'src/set-up.ts',
    );
    expect(written.stderr).to.equal('');
    writeFileSync(join(cwd, 'src/recorded.spec.ts'), written.stdout);
    expect((await ngTest()).stdout).to.match(/Tests +1 passed \(1\)/);

    const handlers = join(cwd, 'src/todo-import.ts');
    writeFileSync(
      handlers,
      readFileSync(handlers, 'utf8').replace('added: ', 'added: 1 + ').replace('= 150', '= 1'),
    );
    expect((await failureOf(ngTest())).stderr).to.include('1. importTodos: expected');
  });

  it('fills in the form, and leaves adding to the user', async () => {
    expect(await page.getByLabel('Priority').inputValue()).to.equal('normal');
    const draft = { text: 'Milk', priority: 'high', due: '2031-12-24' };
    expect(await agent.output('todo__draftTodo', draft)).to.deep.equal(draft);
    expect([await page.getByLabel('New todo').inputValue(), await todosOn(page)]).to.deep.equal([
      'Milk',
      [],
    ]);
    await page.getByRole('button', { name: 'Add', exact: true }).click();
    await inList(page, 'Dec 24');
    expect(await agent.failure('todo__draftTodo', { text: 'milk' })).to.include(
      'text: alreadyListed',
    );
    await page.getByText('That is on the list already').waitFor();
  });

  it("uploads with progress, and passes on the server's refusal", async () => {
    expect(await agent.failure('todo__backUp')).to.include('HTTP 422: There is nothing to back up');

    await page.evaluate(() => {
      for (let id = 0; id < 500; id++)
        localStorage[`todo:${id}`] = JSON.stringify({
          todo: { id: `${id}`, text: 'A todo '.repeat(28) },
          position: id,
        });
    });
    await page.reload();
    await connected(page);
    const devTools = await page.context().newCDPSession(page);
    await devTools.send('Network.emulateNetworkConditions', {
      offline: false,
      latency: 0,
      downloadThroughput: -1,
      uploadThroughput: 60_000,
    });
    const percents = [];
    const onprogress = ({ progress }) => percents.push(progress);
    expect(await agent.output('todo__backUp', {}, { onprogress })).to.deep.equal({ saved: 500 });
    expect([percents[0] < 100, Math.floor(percents.at(-1))], String(percents)).to.deep.equal([
      true,
      100,
    ]);
  });

  it("clears what the user ticked only on a yes in the page's dialog", async () => {
    agent.onElicit = () => expect.fail('The agent was asked');
    await page.getByLabel('New todo').fill('Milk');
    await page.getByRole('button', { name: 'Add', exact: true }).click();
    await page.getByRole('checkbox').check();

    const cancel = new AbortController();
    const cancelled = failureOf(agent.call('todo__clearCompleted', {}, { signal: cancel.signal }));
    await page.getByText('Delete 1 finished todo?').waitFor();
    cancel.abort();
    await Promise.all([cancelled, page.locator('dialog').waitFor({ state: 'hidden' })]);

    for (const [button, removed] of [
      ['No', 0],
      ['Yes', 1],
    ]) {
      const clearing = agent.output('todo__clearCompleted');
      await answer(page, button);
      expect(await clearing).to.include({ removed });
    }
    await page.getByText('Nothing to do yet').waitFor();
  });

  it('keeps markup as text', async () => {
    const text = '<img src=x onerror="document.title=1"><b>bold</b>';
    await agent.output('todo__addTodo', { text });
    await page.locator('.todos span').waitFor();
    expect([await todosOn(page), await page.locator('img, b').count()]).to.deep.equal([[text], 0]);
  });

  it('keeps its todos and its pairing across a reload', async () => {
    await agent.output('todo__addTodo', { text: 'Before' });
    await page.reload();
    await agent.output('todo__addTodo', { text: 'After' });
    await Promise.all([connected(page), inList(page, 'After')]);
    expect(await todosOn(page)).to.deep.equal(['Before', 'After']);
  });

  it('gives a second tab, and a duplicated one, a code of its own', async () => {
    const second = await page.context().newPage();
    await second.goto(url);
    // A window that a page opens starts with a copy of its sessionStorage, as a duplicated tab does.
    const [duplicate] = await Promise.all([
      page.context().waitForEvent('page'),
      page.evaluate('void window.open(location.href)'),
    ]);
    expect(await codeOn(second)).not.to.equal(await codeOn(duplicate));
    await agent.output('todo__draftTodo', { text: 'In the first tab' });
    expect(await page.getByLabel('New todo').inputValue()).to.equal('In the first tab');
  });

  it('shows standby while another tab serves, and takes over with the same todos', async () => {
    const second = await page.context().newPage();
    await second.goto(url);
    await agent.claim(await codeOn(second));
    await Promise.all([connected(second), statusOn(page).getByText('On standby').waitFor()]);
    await agent.output('todo__addTodo', { text: 'In the second tab' });
    await inList(page, 'In the second tab');
    await second.close();
    await connected(page);
    await agent.output('todo__addTodo', { text: 'In the first tab' });
    await inList(page, 'In the first tab');
    expect(await todosOn(page)).to.deep.equal(['In the second tab', 'In the first tab']);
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

describe("the Angular sample's production build, driven through WebMCP", () => {
  let output, server, browser, page;

  const toolNames = () =>
    page.evaluate(async () => (await document.modelContext.getTools()).map(({ name }) => name));

  /** Waits for the tool, and calls it. Chromium 150 takes the input as JSON, and lists schemas so. */
  async function call(name, input = {}) {
    await until(async () => (await toolNames()).includes(name));
    const text = await page.evaluate(
      async ([name, input]) => {
        const { modelContext } = document;
        const tool = (await modelContext.getTools()).find((tool) => tool.name === name);
        const takesText = typeof tool.inputSchema === 'string';
        return modelContext.executeTool(tool, takesText ? JSON.stringify(input) : input);
      },
      [name, input],
    );
    return JSON.parse(text);
  }

  async function until(holds) {
    while (!(await holds())) await page.evaluate('new Promise(requestAnimationFrame)');
  }

  before(async () => {
    output = scratchDir();
    await promisify(execFile)(
      process.execPath,
      ['node_modules/@angular/cli/bin/ng.js', 'build', '--stats-json', '--output-path', output],
      { cwd: 'samples/angular' },
    );
    server = await preview({
      configFile: false,
      build: { outDir: join(output, 'browser') },
      preview: { host: '127.0.0.1', port: 0 },
    });
    browser = await launchChromium(['--enable-features=WebMCP']);
  });

  after(() => Promise.all([browser?.close(), server?.close()]));

  beforeEach(async () => {
    page = await openTab(browser, server.resolvedUrls.local[0]);
  });

  afterEach(expectNoFaults);

  it("holds one Angular and one RxJS, the sample's own", () => {
    const { inputs } = JSON.parse(readFileSync(join(output, 'stats.json'), 'utf8'));
    const roots = Object.keys(inputs).flatMap(
      (path) => /^.*node_modules\/(@angular\/core|rxjs\/dist\/\w+)\//.exec(path)?.[0] ?? [],
    );
    expect([...new Set(roots)]).to.have.members([
      'node_modules/@angular/core/',
      'node_modules/rxjs/dist/esm/',
    ]);
  });

  it('serves its actions and its state, with no bridge and no panel', async () => {
    const sockets = [];
    page.on('websocket', (socket) => sockets.push(socket.url()));
    await page.reload();
    const todo = { id: 'milk', text: 'Milk', done: false };
    expect(await call('addTodo', { text: 'Milk' })).to.deep.equal(todo);
    await inList(page, 'Milk');
    expect([await call('read_resource', { name: 'todos' }), sockets]).to.deep.equal([[todo], []]);
    expect(await page.locator('tesseron-panel').count()).to.equal(0);
  });

  it('says why a call failed', async () => {
    expect((await call('addTodo', { text: '' })).error).to.match(/-32004.*text/);
    expect((await call('draftTodo', { text: '' })).error).to.match(/-32004.*text: required/);
    expect((await call('backUp')).error).to.include('HTTP 404');
  });

  it("asks in the page's dialog", async () => {
    await call('addTodo', { text: 'Milk' });
    await call('toggleTodo', { id: 'milk' });
    const clearing = call('clearCompleted');
    await answer(page, 'Yes');
    expect(await clearing).to.deep.equal({ removed: 1 });
  });

  it('changes its tools with the route', async () => {
    await call('draftTodo', { text: 'Milk' });
    await page.getByRole('link', { name: 'Insights' }).click();
    expect(await call('countTodos')).to.deep.equal({ open: 0, done: 0 });
    await until(async () => !(await toolNames()).includes('draftTodo'));
  });
});
