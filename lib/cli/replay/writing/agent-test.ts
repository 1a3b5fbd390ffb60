import { isDeepStrictEqual } from 'node:util';
import type { EntryOf } from '../../recording/entry.js';
import type { RecordedExchange } from '../../recording/read-recording.js';
import { answerCode, listCheck, outcomeCheck, type Dialect } from './agent-checks.js';
import { callCode } from './literal.js';
import { addressOf, promptOf } from '../scenarios.js';
import { arrayOf, grouped, numbered, withDifference, type TestPlan } from './test-parts.js';
import type { TimedStep } from '../timed-steps.js';

/** A shorter pause is only the time that the recorded agent needed. */
const SHORTEST_PAUSE_MS = 2;

const questionKey = ({ entry, exchange }: TimedStep): string =>
  `${exchange.line} ${(entry as EntryOf<'question' | 'answer'>).questionId}`;

/** The body of a test that runs in real time, with a `testAgent` for each connection. */
export function agentTest(
  { steps, connections, callers, ignoresReports }: TestPlan,
  dialect: Dialect,
): string {
  const agents = numbered('agent', [...new Set(connections.values())]);
  const agentOf = (exchange: RecordedExchange): string => agents.get(connections.get(exchange)!)!;
  const promises = numbered('call', [...connections.keys()]);
  const ofType = (type: string): TimedStep[] => steps.filter(({ entry }) => entry.type === type);

  /** The array that a report, a log or a question goes to. A prompt keeps no reports. */
  function listOf({ entry: { type }, exchange }: TimedStep): string | undefined {
    if (type === 'question') return `${agentOf(exchange)}.asked`;
    if (promptOf(exchange) !== undefined || (type !== 'progress' && type !== 'log'))
      return undefined;
    return `${promises.get(exchange)}.${type === 'log' ? 'logs' : 'progress'}`;
  }
  const lists = grouped(steps, listOf);

  // An answer that does not follow its question at once waits in a Subject.
  const answers = new Map(ofType('answer').map((step) => [questionKey(step), step]));
  const lateAnswers = numbered(
    'answer',
    steps.filter(
      (step, at) =>
        step.entry.type === 'answer' && questionKey(step) !== questionKey(steps[at - 1]!),
    ),
  );
  function answerTo(question: TimedStep): string {
    const step = answers.get(questionKey(question));
    if (!step) return 'NEVER,';
    const entry = step.entry as EntryOf<'answer'>;
    const code = entry.error ? `throwError(() => ${answerCode(entry)})` : answerCode(entry);
    return lateAnswers.has(step) ? `${lateAnswers.get(step)},` : withDifference(`${code},`, step);
  }

  function moveCode(step: TimedStep): string {
    const { entry, exchange, move } = step;
    const [agent, promise] = [agentOf(exchange), promises.get(exchange)!];
    if (entry.type === 'answer')
      return `${lateAnswers.get(step)}.${entry.error ? 'error' : 'next'}(${answerCode(entry)});`;
    if (entry.type === 'read')
      return `const ${promise} = ${callCode(`${agent}.read`, [addressOf(entry)])};`;
    if (entry.type !== 'started') {
      const isCancellable = move?.kind === 'cancel' && promptOf(exchange) === undefined;
      return isCancellable ? `${promise}.cancel();` : `${agent}.close();`;
    }
    const prompt = promptOf(exchange);
    const input = isDeepStrictEqual(entry.input, {}) ? undefined : entry.input;
    const method = `${agent}.${prompt === undefined ? 'call' : 'prompt'}`;
    return `const ${promise} = ${callCode(method, [prompt ?? exchange.name, input])};`;
  }

  const lines = [...lateAnswers.values()].map((name) => `const ${name} = new ReplaySubject(1);`);
  for (const [{ options }, agent] of agents) {
    const given = lists.get(`${agent}.asked`)?.map(answerTo);
    const args = [callers.nameOf(options) ?? (given && '{}'), given && arrayOf(given)];
    lines.push(`const ${agent} = connect(${args.filter(Boolean).join(', ')});`);
  }

  /** What the app must have given before the agent's next move. */
  const waits = new Map<string, string>();
  const lengths = new Map<string, number>();
  for (const step of steps) {
    const { entry, exchange, move } = step;
    const [list, promise] = [listOf(step), promises.get(exchange)!];
    if (list) {
      lengths.set(list, (lengths.get(list) ?? 0) + 1);
      waits.set(list, `await until(${promise}, () => ${list}.length >= ${lengths.get(list)});`);
    } else if (move && (entry.type !== 'answer' || lateAnswers.has(step))) {
      lines.push(...waits.values());
      waits.clear();
      if (!move.wasAwaited && move.delayMs >= SHORTEST_PAUSE_MS)
        lines.push(dialect.pause(move.delayMs));
      lines.push(withDifference(moveCode(step), step));
    } else if (!move && (entry.type === 'settled' || entry.type === 'read')) {
      lines.push(outcomeCheck(dialect, promise, step));
      if (ignoresReports || entry.type === 'read' || promptOf(exchange) !== undefined) continue;
      for (const own of [`${promise}.progress`, `${promise}.logs`]) {
        lines.push(listCheck(dialect, own, lists.get(own)));
        waits.delete(own);
      }
    }
  }
  const questionChecks = [...agents.values()].map((agent) =>
    listCheck(dialect, `${agent}.asked`, lists.get(`${agent}.asked`)),
  );
  return [...lines, ...questionChecks].join('\n');
}
