import type { App } from '../../core/app.js';
import { markOf } from '../drawing/marks.js';
import type { Exchange, Recording } from '../recording/read-recording.js';
import { agentTest } from './agent-test.js';
import { connectionsOf, type CallerOptions } from './connections.js';
import { timedStepsOf } from './timed-steps.js';
import { ifAnySet, indented, literal } from './literal.js';
import { fitsMarbles, marbleTest } from './marble-test.js';
import { replayableSteps } from './replayable.js';
import { runScenario } from './run-scenario.js';
import { scenariosOf, type Scenario } from './scenarios.js';
import { specFile } from './spec-file.js';
import { differenceOf, type TestPlan } from './test-parts.js';

const MOST_NAMED = 3;
/** Half of the time that mocha gives a test. */
const QUICK_MS = 1000;

function titleOf({ exchanges }: Scenario): string {
  const named = exchanges.slice(0, MOST_NAMED).map(({ name, entries }) => {
    const last = entries.at(-1)!;
    if (last.type === 'read') return `reading ${name}`;
    const isUnusual = last.type === 'settled' && last.outcome !== 'succeeded';
    return isUnusual ? `${name} (${markOf(last).meaning})` : name;
  });
  const others = exchanges.length - named.length;
  return `${named.join(' beside ')}${others > 0 ? `, and ${others} more` : ''}`;
}

function testOf(title: string, plan: TestPlan): string {
  if (fitsMarbles(plan)) return `it(${title}, () => {\n${indented([marbleTest(plan)])}\n});`;
  const { durationMs } = plan.run;
  const seconds = Math.ceil((2 * durationMs) / 1000) + 2;
  const timeout = durationMs > QUICK_MS ? `.timeout(${seconds}_000)` : '';
  return `it(${title}, async () => {\n${indented([agentTest(plan)])}\n})${timeout};`;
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
    if (!ifAnySet(options)) return undefined;
    const code = literal(options);
    if (!callers.has(code)) callers.set(code, `caller${callers.size > 0 ? callers.size + 1 : ''}`);
    return callers.get(code);
  }

  const tests: string[] = [];
  for (const scenario of scenariosOf(replayableSteps(recording, app, warnOf))) {
    const connections = connectionsOf(scenario);
    const run = await runScenario(app, scenario, connections);
    const steps = timedStepsOf(scenario, run);
    for (const step of steps.filter(({ difference }) => difference))
      warnOf(step.exchange, `${differenceOf(step)}. Its line is marked DIFFERS.`);
    const title = literal(`${tests.length + 1}. ${titleOf(scenario)}`);
    tests.push(testOf(title, { steps, connections, run, nameOf }));
  }
  const constants = [...callers].map(([code, name]) => `const ${name} = ${code};`);
  return specFile({ title: `${app.name}, as recorded`, module, constants, tests });
}
