import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, delimiter, join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { expect } from 'chai';
import { ReplaySubject } from 'rxjs';
import { until } from '../support/apps.js';
import { afterTest, scratchDir } from '../support/cleanup.js';
import { DOCUMENTED_TARBALL, pack, run } from '../support/packed.js';
import { freePort } from '../support/redis.js';
import { converse } from './conversation.js';
import { claudeCode } from './programs/claude-code.js';

const CLAIM_CODE = /\b[A-Z\d]{4}-[A-Z\d]{2}\b/;

/** The page's numbered steps, each with its code blocks and the file that it says to save. */
const STEPS = readFileSync('docs/tutorial.md', 'utf8')
  .split(/^## /m)
  .filter((text) => /^\d\./.test(text))
  .map((text) => ({
    text,
    file: /Save this as `(.+?)`/.exec(text)?.[1],
    blocks: [...text.matchAll(/^```\w+\r?\n(.*?)^```/gms)].map(([, code]) => code),
  }));

const linesOf = (block) => block.trim().split(/\r?\n/);

describe('a reader who follows the tutorial', () => {
  const [install, write, test, start, delegate, serve, replicate] = STEPS;
  let cwd, env, app, printed, claimCode, model;

  /** Saves the step's first block, and gives the others. */
  function saveFileOf({ file, blocks: [content, ...others] }) {
    writeFileSync(join(cwd, file), content);
    return others;
  }

  const type = (command) => run('sh', ['-c', command], { cwd, env }).stdout;

  async function nextLines(count) {
    const lines = [];
    while (lines.length < count) lines.push((await printed.next()).value);
    return lines;
  }

  /** The page's ports, and the free ones that stand in for them. */
  const ports = {};
  const onFreePorts = (command) => command.replace(/\b(3001|3002|6390)\b/g, (port) => ports[port]);
  const installs = (command) =>
    run('sh', ['-c', command], { cwd, env: { ...process.env, ...env } });

  /** Runs a line in a terminal of its own. */
  function terminal(command) {
    const child = spawn(onFreePorts(command), {
      cwd,
      env,
      shell: true,
      detached: true,
      stdio: ['ignore', 'pipe', 2],
    });
    const lines$ = new ReplaySubject<string>();
    createInterface(child.stdout).on('line', (line) => lines$.next(line));
    const closed = once(child, 'close');
    let isOpen = true;
    void closed.then(() => (isOpen = false));
    const signal = (name) => (isOpen && process.kill(-child.pid, name), closed);
    afterTest(() => signal('SIGKILL'));
    return {
      prints: (text) => until(lines$, (line) => line.includes(text)),
      ctrlC: () => signal('SIGINT'),
    };
  }

  before(async () => {
    for (const port of [3001, 3002, 6390]) ports[port] = await freePort();
    expect(STEPS).to.have.lengthOf(7);
    const home = scratchDir();
    cwd = join(home, 'todo');
    mkdirSync(cwd);
    // `npm run` puts this repository's tools on the path, and a reader has none of them.
    const path = process.env.PATH.split(delimiter).filter((dir) => !dir.includes('node_modules'));
    env = { HOME: home, PATH: [resolve('spec/agents/node_modules/.bin'), ...path].join(delimiter) };
  });

  after(async () => {
    await model?.end();
    if (app?.exitCode === null) process.kill(-app.pid);
  });

  it('installs the packed package in an empty folder', () => {
    const { tarball } = pack(env.HOME);
    const [commands] = install.blocks;
    expect(DOCUMENTED_TARBALL.exec(commands)[1]).to.equal(basename(tarball));
    // The whole environment, since it holds npm's registry and cache.
    for (const command of linesOf(commands.replace(DOCUMENTED_TARBALL, '"$0"')))
      run('sh', ['-c', command, tarball], { cwd, env: { ...process.env, ...env } });
  });

  it('writes an action, and sees both marble tests pass', () => {
    saveFileOf(write);
    const [command] = saveFileOf(test);
    expect(type(command)).to.match(/ pass 2\n.* fail 0\n/);
  });

  it('runs the app, and sees a claim code', async () => {
    const [command, output] = saveFileOf(start);
    app = spawn(command, { cwd, env, shell: true, detached: true, stdio: ['ignore', 'pipe', 2] });
    printed = createInterface(app.stdout)[Symbol.asyncIterator]();
    const lines = await nextLines(linesOf(output).length);
    [claimCode] = CLAIM_CODE.exec(lines.join('\n'));
    expect(lines).to.deep.equal(linesOf(output.replace(CLAIM_CODE, claimCode)));
  });

  it('has Claude Code call the action, and sees the todos', async () => {
    const [addGateway, command, request, output] = delegate.blocks;
    type(addGateway);
    const prompt = request.trim().replace(CLAIM_CODE, claimCode);
    const inThatFolder = {
      ...claudeCode,
      bin: '/bin/sh',
      args: () => ['-c', `cd "$0" && exec ${command.trim()} "$@"`, cwd, ...claudeCode.args(prompt)],
      files: () => ({}),
    };
    model = await converse(inThatFolder, undefined, env);
    await model.started();
    expect(JSON.stringify(model.request.messages)).to.include(prompt);

    await model.call('tesseron__claim_session', { code: claimCode });
    const [, tool] = /the tool `(.+?)`/.exec(delegate.text);
    expect(claudeCode.offers(model.request, tool)).to.be.true;
    const { text } = await model.call(tool, { items: ['Milk', 'Eggs'] });
    expect(text).to.be.oneOf(['2', '{"result":2}']);
    expect(await nextLines(linesOf(output).length)).to.deep.equal(linesOf(output));
  });

  it('sees a new code once the agent leaves', async () => {
    await model.end();
    const [line] = await nextLines(1);
    expect(line).to.match(CLAIM_CODE).and.not.include(claimCode);
  });

  it('serves a task over HTTP, and calls it from the terminal', async () => {
    const [command, others] = saveFileOf(serve);
    const [installClient, call] = linesOf(others);
    installs(installClient);
    const server = terminal(command);
    await server.prints('/mcp');
    expect(await terminal(call).prints('')).to.equal('10');
    await server.ctrlC();
  });

  it('stops the replica that runs the task, and sees the other finish it', async () => {
    installs(replicate.blocks[0]);
    const [redis, ...commands] = linesOf(replicate.blocks[1]);
    await terminal(redis).prints('Ready to accept');
    const replicas = commands.map(terminal);
    await Promise.all(replicas.map(({ prints }) => prints('/mcp')));
    const call = terminal(linesOf(serve.blocks[2])[1]);

    const first = await Promise.race(
      replicas.map(({ prints }, index) => prints('Step 2').then(() => index)),
    );
    await replicas[first].ctrlC();
    expect(await replicas[1 - first].prints('Step')).to.match(/^Step [3-9]/);
    terminal(commands[first]);
    expect(await call.prints('')).to.equal('10');
  });
});
