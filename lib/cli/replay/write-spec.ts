import type { App } from '../../core/app/app.js';
import { markOf } from '../drawing/marks.js';
import type { Exchange, Recording } from '../recording/read-recording.js';
import { agentTest } from './agent-test.js';
import { CallerConstants } from './caller-constants.js';
import { connectionsOf } from './connections.js';
import { indented, literal } from './literal.js';
import { fitsMarbles, marbleTest } from './marble-test.js';
import { replayableSteps } from './replayable.js';
import { runScenario } from './run-scenario.js';
import { scenariosOf, type Scenario } from './scenarios.js';
import { specFile } from './spec-file.js';
import { differenceOf, type TestPlan } from './test-parts.js';
import { timedStepsOf } from './timed-steps.js';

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

/**
 * Writes the spec that replays a recording. Each scenario is run against the app, once, which
 * gives its steps their times and shows where they differ. Those steps then become one test.
 */
export async function writeSpec(
  recording: Recording,
  app: App,
  module: string,
  warn: (message: string) => void,
): Promise<string> {
  const warnOf = ({ name, line }: Exchange, message: string): void =>
    warn(`${name}, from line ${line}: ${message}`);
  const callers = new CallerConstants();

  const tests: string[] = [];
  for (const scenario of scenariosOf(replayableSteps(recording, app, warnOf))) {
    const connections = connectionsOf(scenario);
    const run = await runScenario(app, scenario, connections);
    const steps = timedStepsOf(scenario, run);
    for (const step of steps.filter(({ difference }) => difference))
      warnOf(step.exchange, `${differenceOf(step)}. Its line is marked DIFFERS.`);
    const title = literal(`${tests.length + 1}. ${titleOf(scenario)}`);
    tests.push(testOf(title, { steps, connections, run, callers }));
  }
  const constants = callers.declarations();
  return specFile({ title: `${app.name}, as recorded`, module, constants, tests });
}
