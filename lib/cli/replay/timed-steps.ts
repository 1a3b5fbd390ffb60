import { isDeepStrictEqual } from 'node:util';
import { isRecord } from '../../protocol/json-values.js';
import { markOf, summaryOf } from '../drawing/marks.js';
import type { Entry, RecordedError } from '../recording/entry.js';
import type { RecordedExchange } from '../recording/read-recording.js';
import { holdsUnknown, isUnknown } from './writing/literal.js';
import type { Moment, ScenarioRun } from './run-scenario.js';
import type { ReplayStep, Scenario } from './scenarios.js';

/** One line of a test: a recorded step, at the time that it had in the run. */
export interface TimedStep extends ReplayStep, Moment {
  /** Why its line is marked. It holds the app's text. */
  readonly difference?: string;
}

function fits(recorded: unknown, actual: unknown): boolean {
  if (isUnknown(recorded)) return true;
  if (Array.isArray(recorded) && Array.isArray(actual))
    return (
      recorded.length === actual.length && recorded.every((item, at) => fits(item, actual[at]))
    );
  if (!isRecord(recorded) || !isRecord(actual)) return isDeepStrictEqual(recorded, actual);
  return Object.keys({ ...recorded, ...actual }).every((name) =>
    fits(recorded[name], actual[name]),
  );
}

/** The part of an entry that its test checks. Of an error, that is what `expected` has. */
function contentOf(entry: Entry, expected?: RecordedError): unknown {
  const { code, message, data } = ('error' in entry && entry.error) || {};
  const error = expected && {
    code: expected.code && code,
    message: expected.message && message,
    data: expected.data === undefined ? undefined : data,
  };
  switch (entry.type) {
    case 'progress':
      return [entry.percent, entry.message, entry.data];
    case 'log':
      return [entry.level, entry.message, entry.meta];
    case 'question':
      return [entry.kind, entry.request];
    case 'settled':
      return entry.outcome === 'closed' ? 'closed' : [entry.output, error];
    case 'read':
      return [entry.value, error];
    default:
      return undefined;
  }
}

function agree(recorded: Entry, actual: Entry): boolean {
  const expected = 'error' in recorded ? (recorded.error as RecordedError) : undefined;
  return fits(contentOf(recorded, expected), contentOf(actual, expected));
}

function described(entry: Entry): string {
  const schema = entry.type === 'question' && entry.request?.schema;
  const kind = entry.type === 'settled' || entry.type === 'read' ? '' : markOf(entry).meaning;
  return [kind, summaryOf(entry), schema && JSON.stringify(schema)].filter(Boolean).join(' ');
}

function moveDifference({ entry }: ReplayStep): string | undefined {
  const sent = entry.type === 'started' ? entry.input : entry.type === 'answer' && entry.answer;
  return holdsUnknown(sent) ? 'the recording lacks a part of this, so fill it in' : undefined;
}

/** The steps in their recorded order, for a spec that is written without a run. */
export const recordedStepsOf = ({ steps }: Scenario): TimedStep[] =>
  steps.map((step, order) => ({
    ...step,
    ms: step.entry.at,
    order,
    difference: moveDifference(step),
  }));

/** The recorded steps in the order of the run. Within one call they keep the recorded order. */
export function timedStepsOf(
  { steps }: Scenario,
  { moments, observed, extras }: ScenarioRun,
): TimedStep[] {
  const latest = new Map<RecordedExchange, Moment>();

  function withTime(step: ReplayStep): TimedStep {
    const { entry, exchange, move } = step;
    if (move) return { ...step, ...moments.get(step)!, difference: moveDifference(step) };
    const actual = observed.get(step);
    const before = latest.get(exchange);
    const isEarly = actual && before && actual.order < before.order;
    const [extra] = entry.type === 'settled' ? extras.get(exchange)! : [];
    const differences = [
      !actual && 'the run did not give this',
      actual && !agree(entry, actual.entry) && `the run gave ${described(actual.entry)}`,
      isEarly && 'the run gave this earlier',
      extra && `the run also gave ${described(extra)}`,
    ];
    const { ms, order } = isEarly || !actual ? (before ?? moments.get(step)!) : actual;
    return { ...step, ms, order, difference: differences.filter(Boolean).join('; ') || undefined };
  }

  const timedSteps = steps.map((step) => {
    const timed = withTime(step);
    // What the app gives may overtake an answer, but never the move that began its call.
    if (!step.move || !latest.has(step.exchange)) latest.set(step.exchange, timed);
    return timed;
  });
  return timedSteps.sort((left, right) => left.order - right.order);
}
