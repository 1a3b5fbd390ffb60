import type { App } from '../../core/app.js';
import { markOf } from '../drawing/marks.js';
import type { Exchange, Recording } from '../recording/read-recording.js';
import { agentTest } from './agent-test.js';
import { connectionsOf, type CallerOptions } from './connections.js';
import { cuesOf } from './cues.js';
import { ifAny, indented, literal } from './literal.js';
import { fitsMarbles, marbleTest } from './marble-test.js';
import { replayableSteps } from './replayable.js';
import { runScene } from './run-scene.js';
import { scenesOf, type Scene } from './scenes.js';
import { specFile } from './spec-file.js';
import { differenceOf, type Script } from './test-parts.js';

const MOST_NAMED = 3;
/** Half of the time that mocha gives a test. */
const QUICK_MS = 1000;

function titleOf({ exchanges }: Scene): string {
  const named = exchanges.slice(0, MOST_NAMED).map(({ name, entries }) => {
    const last = entries.at(-1)!;
    if (last.type === 'read') return `reading ${name}`;
    const isUnusual = last.type === 'settled' && last.outcome !== 'succeeded';
    return isUnusual ? `${name} (${markOf(last).meaning})` : name;
  });
  const others = exchanges.length - named.length;
  return `${named.join(' beside ')}${others > 0 ? `, and ${others} more` : ''}`;
}

function testOf(title: string, script: Script): string {
  if (fitsMarbles(script)) return `it(${title}, () => {\n${indented([marbleTest(script)])}\n});`;
  const { durationMs } = script.run;
  const seconds = Math.ceil((2 * durationMs) / 1000) + 2;
  const timeout = durationMs > QUICK_MS ? `.timeout(${seconds}_000)` : '';
  return `it(${title}, async () => {\n${indented([agentTest(script)])}\n})${timeout};`;
}

/** Runs the app's recorded calls, each once, and writes the spec that replays them. */
export async function writeSpec(
  recording: Recording,
  app: App,
  module: string,
  warn: (message: string) => void,
): Promise<string> {
  const warnOf = ({ name, line }: Exchange, message: string): void =>
    warn(`${name}, from line ${line}: ${message}`);
  const callers = new Map<string, string>();
  function nameOf(options: CallerOptions): string | undefined {
    if (!ifAny(options)) return undefined;
    const code = literal(options);
    if (!callers.has(code)) callers.set(code, `caller${callers.size > 0 ? callers.size + 1 : ''}`);
    return callers.get(code);
  }

  const tests: string[] = [];
  for (const scene of scenesOf(replayableSteps(recording, app, warnOf))) {
    const connections = connectionsOf(scene);
    const run = await runScene(app, scene, connections);
    const cues = cuesOf(scene, run);
    for (const cue of cues.filter(({ difference }) => difference))
      warnOf(cue.exchange, `${differenceOf(cue)}. Its line is marked DIFFERS.`);
    const title = literal(`${tests.length + 1}. ${titleOf(scene)}`);
    tests.push(testOf(title, { cues, connections, run, nameOf }));
  }
  const constants = [...callers].map(([code, name]) => `const ${name} = ${code};`);
  return specFile({ title: `${app.name}, as recorded`, module, constants, tests });
}
