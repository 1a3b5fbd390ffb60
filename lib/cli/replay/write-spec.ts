import type { App } from '../../core/app/app.js';
import { markOf } from '../drawing/marks.js';
import type { RecordedExchange, Recording, RecordedStep } from '../recording/read-recording.js';
import { MOCHA, VITEST_OR_JEST } from './writing/agent-checks.js';
import { agentTest } from './writing/agent-test.js';
import { CallerConstants } from './writing/caller-constants.js';
import { connectionsOf } from './connections.js';
import { indented, literal } from './writing/literal.js';
import { fitsMarbles, marbleTest } from './writing/marble-test.js';
import { replayableSteps } from './replayable.js';
import { runScenario } from './run-scenario.js';
import { forItsEffect, gapIn, scenariosOf, type Scenario } from './scenarios.js';
import { specFile } from './writing/spec-file.js';
import { differenceOf } from './writing/test-parts.js';
import { recordedStepsOf, timedStepsOf, type TimedStep } from './timed-steps.js';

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

type Warn = (message: string) => void;

const warnOf =
  (warn: Warn) =>
  ({ name, line }: RecordedExchange, message: string): void =>
    warn(`${name}, from line ${line}: ${message}`);

function warnOfDifferences(steps: TimedStep[], warn: Warn): void {
  for (const step of steps.filter(({ difference }) => difference))
    warnOf(warn)(step.exchange, `${differenceOf(step)}. Its line is marked DIFFERS.`);
}

/** What becomes of each scenario: a test that is skipped, one that is played, or both. */
function partsOf(
  steps: RecordedStep[],
): { title: string; skipped?: string; played: Scenario | undefined }[] {
  return scenariosOf(steps).map((scenario, index) => {
    const [title, gap] = [`${index + 1}. ${titleOf(scenario)}`, gapIn(scenario)];
    if (!gap) return { title, played: scenario };
    return {
      title: `${title}, for its effect on the app`,
      skipped: `it.skip(${literal(`${title}: ${gap}`)}, () => {});`,
      played: forItsEffect(scenario),
    };
  });
}

/** Twice the time that the calls took, and then some. */
const timeoutFor = (durationMs: number, spareSeconds: number): string =>
  `${Math.ceil((2 * durationMs) / 1000) + spareSeconds}_000`;

/**
 * Writes a Mocha spec for a module that exports an app. Each scenario is run against the app once,
 * which gives its steps their times and shows where they differ. Those steps then become one test.
 */
export async function writeSpec(
  recording: Recording,
  app: App,
  module: string,
  warn: Warn,
): Promise<string> {
  const callers = new CallerConstants();
  const tests: string[] = [];

  for (const { title, skipped, played } of partsOf(replayableSteps(recording, app, warnOf(warn)))) {
    if (skipped) tests.push(skipped);
    if (!played) continue;
    const connections = connectionsOf(played);
    const run = await runScenario(app, played, connections);
    const plan = { ...played, steps: timedStepsOf(played, run), connections, callers };
    warnOfDifferences(plan.steps, warn);

    const timeout = run.durationMs > QUICK_MS ? `.timeout(${timeoutFor(run.durationMs, 2)})` : '';
    tests.push(
      fitsMarbles(played, run)
        ? `it(${literal(title)}, () => {\n${indented([marbleTest(plan, run)])}\n});`
        : `it(${literal(title)}, async () => {\n${indented([agentTest(plan, MOCHA)])}\n})${timeout};`,
    );
  }
  return specFile({
    title: `${app.name}, as recorded`,
    heading: "// Written from a recording. The tests share the app's state, so keep them in order.",
    ownImport: `import { app } from ${literal(module)};`,
    constants: callers.declarations(),
    tests,
  });
}

/**
 * Writes a Vitest or Jest spec for a module that exports `setUp`, and runs nothing. Angular's TestBed
 * starts afresh for each test, and the calls depend on each other, so they all stand in one test.
 */
export function writeSpecWithSetUp(recording: Recording, module: string, warn: Warn): string {
  const callers = new CallerConstants();
  const parts = partsOf(replayableSteps(recording, undefined, warnOf(warn)));
  let durationMs = 0;

  const blocks = parts.flatMap(({ title, played }) => {
    if (!played) return [];
    const steps = recordedStepsOf(played);
    const plan = { ...played, steps, connections: connectionsOf(played), callers };
    warnOfDifferences(steps, warn);
    durationMs += Math.max(0, steps.at(-1)!.ms - steps[0]!.ms);
    return `await step(${literal(title)}, async () => {\n${indented([agentTest(plan, VITEST_OR_JEST)])}\n});`;
  });
  const body = ['({ app, close } = await setUp());', ...blocks].join('\n\n');
  return specFile({
    title: `${recording.exchanges[0]!.appId}, as recorded`,
    heading: '// Written from a recording, for Vitest or Jest. It has no types.\n// @ts-nocheck',
    ownImport: `import { setUp } from ${literal(module)};`,
    constants: ['let app, close;', ...callers.declarations()],
    tests: [
      'afterEach(() => close?.());',
      `it('gives what was recorded', async () => {\n${indented([body])}\n}, ${timeoutFor(durationMs, 30)});`,
      ...parts.flatMap(({ skipped }) => skipped ?? []),
    ],
  });
}
