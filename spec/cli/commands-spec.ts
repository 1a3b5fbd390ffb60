import { readFileSync } from 'node:fs';
import { expect } from 'chai';
import { BehaviorSubject, NEVER, of } from 'rxjs';
import { action, createApp, resource } from 'tesseron-rx';
import { createTodoApp } from '../../samples/todo/app.js';
import { TodoStore } from '../../samples/todo/store.js';
import { appOf, appWith, request, until } from '../support/apps.js';
import { instancesIn } from '../support/mcp-clients.js';
import { attach, manifestsIn, upgrade } from '../support/sockets.js';
import { terminal } from './terminal.js';

describe('the terminal client', () => {
  const { home, host, start, run, inTerminal } = terminal();

  it('has help and a version', async () => {
    const [help, version] = await Promise.all([run('--help'), run('--version')]);
    expect(help.stdout).to.match(/gateway.*ls.*call.*watch.*bridge/s);
    expect(version.stdout.trim()).to.equal(
      JSON.parse(readFileSync('package.json', 'utf8')).version,
    );
  });

  it('lists apps and their state, with no code, and says who holds one', async () => {
    const { claimCode } = await host(createTodoApp());
    const held = await host(appOf());
    await attach(held);
    await held.when('claimed');
    const [list, refused] = await Promise.all([run('ls'), run('call', 'test', 'run')]);
    expect(list.stdout)
      .to.match(/^todo +Todo +unclaimed/m)
      .and.match(/^test +Test +claimed by Test agent/m)
      .and.not.include(claimCode);
    expect(refused).to.deep.equal({
      code: 1,
      stdout: '',
      stderr: 'error The agent "Test agent" already holds test. Disconnect it first.\n',
    });
  });

  it('lines up its columns under a name of wide characters', async () => {
    await host(createApp({ id: 'shop', name: '書店の棚' }));
    const [heading, row] = (await run('ls')).stdout.split('\n');
    expect(heading).to.match(/^APP {3}NAME {6}STATE/);
    expect(row).to.match(/^shop {2}書店の棚 {2}unclaimed/);
  });

  it("lists an app's actions, with their inputs, and its resources", async () => {
    await host(createTodoApp(), { transport: 'uds', claim: 'gateway' });
    const { stdout } = await run('ls', ' TODO ');
    for (const part of [
      'listTodos [read-only]',
      'filter?: "all" | "open" | "done"',
      'items: string[]',
      'todos [live]',
    ])
      expect(stdout).to.include(part);
  });

  it('prints the output alone to stdout, and progress to stderr', async () => {
    await host(createTodoApp(new TodoStore(0)));
    expect(await run('call', 'todo', 'importtodos', '\uFEFF{"items":["a","b"]}\r\n')).to.deep.equal(
      {
        code: 0,
        stdout: '{"added":2}\n',
        stderr: '50% 1/2 imported\n100% 2/2 imported\n',
      },
    );
  });

  it('exits with 1, and names the cause', async () => {
    await host(createTodoApp());
    for (const [args, cause] of [
      [['todo', 'addTodo', '{"text":1}'], 'error -32004 Invalid input: text'],
      [['todo', 'addTodo', '{text}'], 'The input is not JSON'],
      [['todo', 'add'], 'The app offers: addTodo'],
      [['none', 'add'], 'Running now: todo'],
    ]) {
      const { code, stdout, stderr } = await run('call', ...args);
      expect([code, stdout]).to.deep.equal([1, '']);
      expect(stderr).to.include(cause);
    }
  });

  it('declares no elicitation without a terminal, and prints timed frames without the token', async () => {
    const { manifest } = await host(appWith((_, ctx) => ctx.agentCapabilities.elicitation));
    const { resumeToken } = manifest().hostMintedClaim;
    const { stdout, stderr } = await run('call', 'test', 'run', '--frames');
    expect(stdout).to.equal('false\n');
    expect(stderr)
      .to.match(/\d ms ← tesseron\/hello.*ms → actions\/invoke.*ms ← result/s)
      .and.not.include(resumeToken);
  });

  it('cancels the invocation on Ctrl-C', async () => {
    const { app } = await host(appWith((_, ctx) => (ctx.log('started'), NEVER)));
    const settled = until(app.events$, ({ type }) => type === 'settled');
    const call = start(['call', 'test', 'run']);
    await call.shows('info started');
    call.child.kill('SIGINT');
    expect([(await settled).outcome, (await call.done).code]).to.deep.equal(['cancelled', 130]);
  });

  it('asks confirmations and forms in a terminal, and draws a bar', async () => {
    const jsonSchema = {
      type: 'object',
      properties: { age: { type: 'integer' } },
      required: ['age'],
    };
    await host(
      appWith(async (_, ctx) => [
        ctx.progress({ percent: 50 }),
        await ctx.confirm('Sure?'),
        await ctx.elicit('Who?', { jsonSchema }),
      ]),
    );
    const call = inTerminal(['call', 'test', 'run'], { NO_COLOR: '1' });
    for (const [prompt, keys] of [
      ['Sure?', 'y'],
      ['age', '4.5\r'],
      ['A whole number', '\x7f\x7f2\r'],
    ]) {
      await call.shows(prompt);
      call.child.stdin.write(keys);
    }
    await call.prints('\n');
    call.child.stdin.end();
    const { stdout, stderr } = await call.done;
    expect(stdout).to.equal('[null,true,{"age":42}]\n');
    expect(stderr)
      .to.include('█'.repeat(12) + '░'.repeat(12))
      .and.not.include('\x1b[32m');
  });

  it("lets none of an app's control characters through", async () => {
    const text = 'a\x1b[2J\x07\x9b\u202e\rb';
    const app = createApp({ id: 'test', name: text, description: text });
    const handler = (_, { progress, log }) => [
      progress({ message: text }),
      log(text, { meta: text }),
      text,
    ];
    app.register(
      action({ name: 'run', description: text, handler }),
      action({ name: 'fail', handler: () => Promise.reject(text) }),
      resource({ name: text, source: of(1) }),
    );
    await host(app);
    for (const args of [
      ['ls'],
      ['ls', 'test'],
      ['call', 'test', 'run', '--frames'],
      ['call', 'test', 'fail'],
    ]) {
      const { stdout, stderr } = await run(...args);
      expect((stdout + stderr).replaceAll('\n', ''))
        .to.include('\\u001b[2J')
        .and.not.match(/[\p{Cc}\u202e]/u);
    }
  });

  it('reads a resource once if it is not live', async () => {
    await host(appOf(resource({ name: 'state', read: () => 7 })));
    expect(await run('watch', 'test', 'state')).to.include({ code: 0, stdout: '7\n' });
  });

  it('says so if another of its commands holds the app', async () => {
    await host(appOf(resource({ name: 'state', source: new BehaviorSubject(1) })));
    await start(['watch', 'test', 'state']).prints('\n');
    expect((await run('ls', 'test')).stderr).to.include(
      'Another tesseron-rx command already holds test',
    );
  });

  it('watches a resource, a line for each value, until it is withdrawn', async () => {
    const [app, source] = [appOf(), new BehaviorSubject<unknown>({ n: 1 })];
    const registration = app.register(resource({ name: 'state', source }));
    await host(app);
    const watch = start(['watch', 'test', 'state']);
    await watch.prints('\n');
    source.next('two');
    registration.unsubscribe();
    expect(await watch.done).to.include({ code: 0, stdout: '{"n":1}\n"two"\n' });
  });

  it('runs a bridge until Ctrl-C, and then leaves no manifest', async () => {
    const bridge = start(['bridge', '--port', '0']);
    const page = await upgrade((await bridge.shows('\n')).match(/ws:\S+/)[0]);
    page.send(
      request(1, 'tesseron/hello', { protocolVersion: '1.2.0', app: { id: 'page', name: 'Page' } }),
    );
    expect((await page.next()).result.claimCode).to.equal(
      manifestsIn(instancesIn(home()))[0].hostMintedClaim.code,
    );
    bridge.child.kill('SIGINT');
    expect([(await bridge.done).code, manifestsIn(instancesIn(home()))]).to.deep.equal([0, []]);
  });
});
