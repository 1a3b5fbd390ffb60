import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { firstValueFrom, from, map, race, Subscription } from 'rxjs';
import { scratchDir } from '../support/cleanup.js';
import { scriptedModel } from './scripted-model.js';

const PROMPT = 'Use the app.';

/** A home that holds one project, in which the built package is installed. */
function scratchHome() {
  const home = scratchDir();
  const bin = join(home, 'project', 'node_modules', '.bin');
  const main = resolve('dist/cli/main.js');
  mkdirSync(bin, { recursive: true });
  mkdirSync(join(home, 'tmp'));
  writeFileSync(join(home, 'project', 'package.json'), '{}');
  chmodSync(main, 0o755);
  symlinkSync(main, join(bin, 'tesseron-rx'));
  return home;
}

/**
 * Runs a real agent with these MCP settings, and lets the test play its model. `request` is the
 * newest one that the model got, and `call` answers it with a tool call.
 */
export async function converse(program, settings, env = {}) {
  const home = scratchHome();
  const model = await scriptedModel(program.isTurn);
  for (const [name, content] of Object.entries<string>(program.files(settings, model.url))) {
    mkdirSync(dirname(join(home, name)), { recursive: true });
    writeFileSync(join(home, name), content);
  }
  const child = spawn(resolve('spec/agents/node_modules/.bin', program.bin), program.args(PROMPT), {
    cwd: join(home, 'project'),
    env: {
      HOME: home,
      PATH: process.env.PATH,
      TMPDIR: join(home, 'tmp'),
      // Whatever else a program would fetch ends at the model's server, which refuses it.
      HTTPS_PROXY: model.url,
      NO_PROXY: '127.0.0.1',
      ...program.env(model.url),
      ...env,
    },
    stdio: ['ignore', 'pipe', 'pipe'],
    detached: true,
  });
  let printed = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (data) => (printed += data));
  const exited = once(child, 'exit');
  // Its whole process group, so that the gateway goes with it.
  const kill = () => child.exitCode ?? child.signalCode ?? process.kill(-child.pid, 'SIGKILL');
  process.on('exit', kill);
  const earlyExit$ = from(exited).pipe(
    map(([code]) => {
      throw new Error(`${program.name} exited with ${code}:\n${printed}`);
    }),
  );
  const nextTurn = () => firstValueFrom(race(model.turns$, earlyExit$));

  const lifetime = new Subscription(model.close);
  let turn;
  let calls = 0;
  return {
    lifetime,
    manifestDir: join(home, '.tesseron', 'instances'),
    get request() {
      return turn.request;
    },
    async started() {
      turn = await nextTurn();
    },
    /** Gives what the model is then shown: `{ text, images, isError }`. */
    call(tool, input = {}) {
      const play = async (reply) => {
        const id = `call_${++calls}`;
        turn.reply(reply(id));
        turn = await nextTurn();
        return { id, request: turn.request };
      };
      return program.call(play, tool, input);
    },
    async end() {
      process.off('exit', kill);
      kill();
      await exited;
      lifetime.unsubscribe();
    },
  };
}
