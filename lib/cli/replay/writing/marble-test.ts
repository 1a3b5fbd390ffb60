import type { Entry } from '../../recording/entry.js';
import type { RecordedExchange } from '../../recording/read-recording.js';
import { diagrams, letters, type Marble } from './diagram.js';
import { frameCode } from './frame-code.js';
import { indented } from './literal.js';
import type { ScenarioRun } from '../run-scenario.js';
import { promptOf, type Scenario } from '../scenarios.js';
import { grouped, numbered, withDifference, type TestPlan } from './test-parts.js';
import type { TimedStep } from '../timed-steps.js';

const WIDEST_EXPECTATION = 94;

/** In marbles an answer goes to its call's oldest open question. */
function answersInOrder({ entries }: RecordedExchange): boolean {
  const open: string[] = [];
  return entries.every((entry) => {
    if (entry.type === 'question') open.push(entry.questionId);
    return entry.type !== 'answer' || open.shift() === entry.questionId;
  });
}

/** The frame builders have no template, no URL to confirm and no `toolResult`. */
const hasFrame = (entry: Entry): boolean =>
  !(entry.type === 'read' && entry.template) &&
  !(entry.type === 'question' && entry.request?.url) &&
  !(entry.type === 'settled' && entry.isToolResult);

export const fitsMarbles = ({ exchanges, ignoresReports }: Scenario, run: ScenarioRun): boolean =>
  run.isVirtual &&
  !ignoresReports &&
  exchanges.every(
    (exchange) =>
      promptOf(exchange) === undefined &&
      answersInOrder(exchange) &&
      exchange.entries.every(hasFrame),
  );

const isClosing = ({ entry }: TimedStep): boolean =>
  entry.type === 'settled' && entry.outcome === 'closed';

/** The body of a test that runs in virtual time. */
export function marbleTest({ steps, connections, callers }: TestPlan, run: ScenarioRun): string {
  const sessions = grouped(steps, ({ exchange }) => connections.get(exchange)!);
  const ids = new Map<RecordedExchange, string | undefined>();
  for (const { exchanges } of sessions.keys())
    for (const [exchange, id] of numbered('', exchanges)) ids.set(exchange, id || undefined);

  const unused = letters();
  const frames = new Map<string, string>();
  const symbols = new Map<TimedStep, string>();
  for (const step of steps.filter((step) => !isClosing(step))) {
    const line = withDifference(`${frameCode(step, ids.get(step.exchange))},`, step);
    if (!frames.has(line)) frames.set(line, unused.next().value);
    symbols.set(step, frames.get(line)!);
  }

  /** One side of a session. Its calls all close at one `|`, which ends both sides. */
  function marblesOf(ofSession: TimedStep[], isAgents: boolean): Marble[] {
    const closing = ofSession.find(({ move }) => move?.kind === 'close');
    return ofSession
      .filter((step) => step === closing || (!isClosing(step) && !!step.move === isAgents))
      .map((step) => ({ ms: step.ms, symbol: symbols.get(step) ?? '|' }));
  }
  const rows = diagrams(
    [...sessions.values()].flatMap((own) => [marblesOf(own, true), marblesOf(own, false)]),
  );

  const lines = [...numbered('', [...sessions])].map(([[{ options }, own], number], index) => {
    const [agent, host] = [`agent${number}`, `app${number}Gives`];
    const [agentRows, hostRows] = [rows[2 * index]!, rows[2 * index + 1]!];
    const agent$ = agentRows.length > 1 ? merged(agent, 'hot') : `hot(${agent}, frames)`;
    const session = `marbleSession(${['app', agent$, callers.nameOf(options)].filter(Boolean).join(', ')})`;
    const actual = `expectObservable(${session}${run.changesLists ? '.pipe(withoutLists)' : ''})`;
    const check =
      hostRows.length > 1 ? `.toEqual(${merged(host, 'cold')});` : `.toBe(${host}, frames);`;
    const space = actual.length + check.length > WIDEST_EXPECTATION ? '\n  ' : '';
    return {
      constants: [constant(agent, agentRows, host.length), constant(host, hostRows, host.length)],
      expectation: withDifference(actual + space + check, ...own.filter(isClosing)),
    };
  });
  const cold = rows.some((ofSide, index) => index % 2 === 1 && ofSide.length > 1) ? 'cold, ' : '';
  return [
    `new TestScheduler(assertFrames).run(({ ${cold}hot, expectObservable }) => {`,
    indented([
      'const frames = {',
      indented([...frames].map(([line, symbol]) => `${symbol}: ${line}`)),
      '};',
      ...lines.flatMap(({ constants }) => constants),
      ...lines.map(({ expectation }) => expectation),
    ]),
    '});',
  ].join('\n');
}

const merged = (name: string, maker: string): string =>
  `merge(...${name}.map((row) => ${maker}(row, frames)))`;

/** Marbles ignore spaces, which line up the rows of constants whose names differ in length. */
function constant(name: string, rows: string[], longestName: number): string {
  if (rows.length === 1)
    return `const ${name} = '${' '.repeat(longestName - name.length)}${rows[0]}';`;
  const margin = ' '.repeat(longestName + 'const = '.length - 1);
  return [`const ${name} = [`, indented(rows.map((row) => `'${margin}${row}',`)), '];'].join('\n');
}
