import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect } from 'chai';
import { lastValueFrom, of } from 'rxjs';
import { record } from 'tesseron-rx';
import { testAgent } from 'tesseron-rx/testing';
import { localHandle } from '../../lib/core/app/app.js';
import { ALL_CAPABILITIES } from '../../lib/protocol/shapes.js';
import { createTodoApp } from '../../samples/todo/app.js';
import { connect, MODERN } from '../mcp/support.js';
import { PLATFORMS, start } from '../nest/support.js';
import { bundle } from '../support/bundled.js';
import { afterTest } from '../support/cleanup.js';
import { blocksOf } from '../support/doc-code.js';
import { startAgent } from '../support/mcp-clients.js';
import { shopModule } from './recorded/nest-shop.js';
import { createShop, polls } from './recorded/shop.js';
import { visit } from './recorded/visit.js';
import { terminal } from './terminal.js';

const SHOP = resolve('spec/cli/recorded/shop.ts');
const MOCHA = fileURLToPath(import.meta.resolve('mocha/bin/mocha.js'));

describe('marbles --test', function () {
  this.timeout(120_000);
  const { host, run } = terminal();
  // Inside the project, so that its packages resolve.
  mkdirSync('.cache', { recursive: true });
  const folder = mkdtempSync(resolve('.cache', 'replay-'));
  after(() => rmSync(folder, { recursive: true }));
  const file = join(folder, 'recording.jsonl');

  const node = (args, env = {}) =>
    new Promise<any>((done) =>
      execFile(
        process.execPath,
        args,
        { env: { ...process.env, ...env } },
        (error, stdout, stderr) => done({ code: error?.code ?? 0, stdout, stderr }),
      ),
    );
  // The command has to share its RxJS with the app, so neither bundles it.
  let cli, shop;
  before(() => ([cli, shop] = [bundle('lib/cli/main.ts'), relative('.', bundle(SHOP))]));
  const generate = (env = {}, module = shop) =>
    node(
      [
        ...(module.endsWith('.ts') ? ['--import', 'tsx'] : []),
        cli,
        'marbles',
        file,
        '--test',
        module,
      ],
      env,
    );

  async function mocha(spec, env = {}) {
    const [path, report] = [join(folder, 'replay.spec.js'), join(folder, 'report.json')];
    writeFileSync(path, spec.replace(`'./${shop}'`, JSON.stringify(SHOP)));
    const reporter = ['-R', 'json', '-O', `output=${report}`];
    await node([MOCHA, '--no-config', '--exit', ...reporter, bundle(path)], env);
    const { passes, failures } = JSON.parse(readFileSync(report, 'utf8'));
    const shown = ({ title, err }) => `${title}: ${err.message}`;
    return { passed: passes.map(({ title }) => title), failed: failures.map(shown) };
  }

  async function recordShop(act, options = {}) {
    const [app, lines] = [createShop(), []];
    record(app, options).subscribe((line) => lines.push(line));
    await act(app);
    writeFileSync(file, lines.join('\n'));
  }

  async function expectToPass(tests, warnings = /^$/) {
    const { code, stdout, stderr } = await generate();
    expect(stderr).to.match(warnings);
    expect(code).to.equal(0);
    const { passed, failed } = await mocha(stdout);
    expect(failed).to.eql([]);
    expect(passed).to.have.length(tests);
    return stdout;
  }

  describe('for a long visit', () => {
    const TESTS = 43;
    let generated, runs;
    before(async () => {
      await recordShop(async (app) => {
        await visit(app);
        await testAgent(app).call('addAsync', { item: 'cake' });
        await visit(app, 'Later');
        await testAgent(app).prompt('greet');
        await testAgent(app).call('refund');
      });
      generated = await generate({ RUNS: join(folder, 'runs') });
      runs = readFileSync(join(folder, 'runs'), 'utf8');
    });
    const testOf = (title) =>
      generated.stdout
        .split('\n  it(')
        .find((test) => test.match(/^'\d+\. (.*?)',/)?.[1] === title);

    it("runs each call once, and keeps the app's own output out of the spec", () => {
      expect(runs).to.equal('tea\ncake\nteaLater\n');
      expect(generated.stderr).to.match(/^(The app adds \w+\n){3}$/);
      expect(generated.stdout).not.to.include('The app adds');
    });

    it('takes the times of marbles from the run, and gives a call with Promises a test agent', () => {
      expect(testOf('ship')).to.include("'20ms b 19ms (cd)'");
      expect(testOf('hang (timed out)')).to.include("'b 149ms c'");
      for (const title of ['addAsync', 'shipLater'])
        expect(testOf(title)).to.include('agent.call(');
    });

    it('names a caller for whom the app can ask', () => {
      expect(testOf('refund')).to.match(/\bcallerWithUser\b/);
      expect(testOf('describe')).to.match(/\bcallerWithModel\b/);
    });

    it('writes no character that could drive a terminal', () => {
      expect(generated.stdout.replaceAll('\n', '')).not.to.match(/[\p{Cc}\u202e\u2028\ufffd]/u);
    });

    it('writes a spec that passes on the unchanged app', async () => {
      const { passed, failed } = await mocha(generated.stdout);
      expect(failed).to.eql([]);
      expect(passed).to.have.length(TESTS);
    });

    it('writes a spec that shows each changed output, figure, log and question', async () => {
      const { passed, failed } = await mocha(generated.stdout, { CHANGED: '1' });
      // This agent could not be asked, so it never saw the question that changed.
      expect(passed).to.eql([`${TESTS}. refund`]);
      const failureOf = (title) => failed.find((failure) => failure.includes(`. ${title}: `));
      for (const suffix of ['', 'Later']) {
        expect(failureOf(`ship${suffix}`)).to.match(/percent"?: ?49/);
        expect(failureOf(`refund${suffix}`))
          .to.include('Refund it?')
          .and.include('Pay it back?');
        expect(failureOf(`login${suffix}`))
          .to.include('ada')
          .and.include('bob');
      }
    });

    it('expects the recorded values where the run differs, marks those lines, and warns', async () => {
      const { code, stdout, stderr } = await generate({ CHANGED: '1' });
      expect(code).to.equal(0);
      expect(stderr).to.include('warning add, from line 2: the run gave {"count":2}.');
      expect(stdout)
        .to.include('result({ count: 1 }), // DIFFERS: the run gave {"count":2}\n')
        .and.include('{ percent: 50 }, // DIFFERS: the run gave progress 49%\n');
      expect((await mocha(stdout, { CHANGED: '1' })).failed).to.have.length(TESTS - 1);
    });
  });

  it('replays what the terminal recorded, where a confirmation could not be asked', async () => {
    await host(createShop());
    await run('call', 'shop', 'refund', '--record', file);
    expect(await expectToPass(1)).to.include('elicitation: false');
  });

  it('writes the test that the manual shows, for the todo sample', async () => {
    const module = join(folder, 'todo.ts');
    const sample = JSON.stringify(resolve('samples/todo/app.ts'));
    writeFileSync(module, `export const app = (await import(${sample})).createTodoApp();`);
    await host(createTodoApp());
    await run('call', 'todo', 'importTodos', 'items=milk', 'items=eggs', '--record', file);
    const { stdout } = await generate({}, relative('.', module));
    const [shown] = blocksOf('docs/recordings.md', 'js');
    expect(stdout.replace(/^ {2}/gm, '')).to.include(shown.replaceAll('\r', ''));
    expect(await mocha(stdout.replace(relative('.', folder), '.'))).to.eql({
      passed: ['1. importTodos'],
      failed: [],
    });
  });

  it("keeps one app's calls of what the gateway recorded", async () => {
    rmSync(file, { force: true });
    const agent = await startAgent(undefined, { args: ['--record', file] });
    afterTest(() => agent.client.close());
    agent.onElicit = () => ({ action: 'accept', content: { 'with.0': true } });
    agent.onSample = () => 'A fine tea';
    await agent.pair(createShop());
    await agent.pair(createTodoApp());
    await Promise.all([agent.call('todo__listTodos'), agent.call('shop__ship', { orders: 2 })]);
    for (const name of ['wrap', 'describeLater', 'fail']) await agent.call(`shop__${name}`);
    await agent.client.readResource({ uri: 'tesseron://shop/items' });
    expect(await expectToPass(5)).not.to.include('listTodos');
  });

  it('replays masked errors and multiple choices, as MCP has them', async () => {
    const caller = {
      agent: { id: 'mcp', name: 'MCP' },
      capabilities: ALL_CAPABILITIES,
      elicit$: () => of({ action: 'accept', value: { with: ['bow'] } } as const),
    };
    await recordShop(async (app) => {
      const handle = localHandle(app, { maskErrors: true });
      for (const name of ['crash', 'wrap']) await lastValueFrom(handle.call$({ name }, caller));
    });
    expect(await expectToPass(2)).to.include('No database');
  });

  it('replays what is left of a call that lacks its start, its outcome or its output', async () => {
    const redact = (entry) =>
      (entry.actionName === 'fail' && entry.type === 'started') ||
      (entry.actionName === 'hang' && entry.type === 'settled')
        ? undefined
        : { ...entry, output: undefined };
    await recordShop(
      async (app) => {
        for (const name of ['fail', 'hang', 'login']) await testAgent(app).call(name).catch(String);
      },
      { redact },
    );
    await expectToPass(2, /fail.*began before the recording\n.*hang.*has no outcome/);
  });

  it('gives a test agent to a callback, and a timer that is fractional, dated or endless', async () => {
    await recordShop(async (app) => {
      for (const name of ['stat', 'frame', 'alarm', 'poll']) await testAgent(app).call(name);
      polls.unsubscribe();
    });
    expect(await expectToPass(4)).not.to.include('marbleSession');
  });

  it('skips a call that is not whole, with the reason, and keeps its effect for the next test', async () => {
    const redact = (entry) =>
      entry.type === 'started' && entry.actionName === 'add'
        ? { ...entry, incomplete: 'no room' }
        : entry;
    await recordShop(
      async (app) => {
        await testAgent(app).call('add', { item: 'tea' });
        await testAgent(app).read('items');
      },
      { redact },
    );
    expect(await expectToPass(2, /this call is not whole: no room/)).to.include(
      "it.skip('1. add: no room'",
    );
  });

  it("replays a real MCP client's calls of a Nest module, against what its setUp starts", async () => {
    const { nest, url, app } = await start(PLATFORMS.Express, { root: shopModule() });
    const lines = [];
    record(app).subscribe((line) => lines.push(line));
    const agent = await connect(MODERN, url, { token: 'ada' });
    agent.onElicit = () => ({ action: 'accept', content: {} });
    await agent.call('refund', { ID: '7' });
    await agent.call('crash');
    await agent.call('receipt');
    await agent.client.readResource({ uri: 'orders://a%20b/x/y?view=full' });
    await nest.close();
    writeFileSync(file, lines.join('\n'));

    const module = join(folder, 'set-up.ts');
    writeFileSync(
      module,
      `export { setUp } from ${JSON.stringify(resolve('spec/cli/recorded/nest-shop.ts'))};`,
    );
    const { stdout, stderr } = await run('marbles', file, '--setup', module);
    expect(stderr).to.equal('');
    expect(stdout).to.include("read('orders://a%20b/x/y?view=full')");
    const spec = `import { expect } from 'expect';\n${stdout}`;
    expect(await mocha(spec)).to.eql({ passed: ['gives what was recorded'], failed: [] });
    expect((await mocha(spec, { CHANGED: '1' })).failed.join()).to.include('1. refund: ');
  });

  it('has letters for a call with many different reports', async () => {
    await recordShop((app) => testAgent(app).call('ship', { orders: 60 }));
    expect(await expectToPass(1)).to.include('À: progress(');
  });

  it('names what is wrong with the module, and says in its help that calls run', async () => {
    writeFileSync(file, readFileSync('spec/recording/recording-v1.jsonl'));
    const [missing, noApp, otherApp, help] = await Promise.all([
      generate({}, './none.js'),
      generate({}, 'samples/todo/app.ts'),
      generate(),
      run('marbles', '--help'),
    ]);
    for (const [{ code, stdout, stderr }, cause] of [
      [missing, 'Cannot load ./none.js'],
      [noApp, 'must export an `app` made by createApp(). It exports createTodoApp'],
      [otherApp, 'no whole call of the app "shop". Its apps: orders'],
    ]) {
      expect([code, stdout]).to.eql([1, '']);
      expect(stderr).to.include(cause);
    }
    expect(help.stdout.replace(/\s+/g, ' ')).to.include(
      "keeps that app's calls and runs each once",
    );
  });
});
