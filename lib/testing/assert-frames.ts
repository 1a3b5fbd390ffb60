import { isMatcher, satisfies, showingMatchers } from './matchers.js';
import { isRecord } from '../protocol/json-values.js';

/** What a TestScheduler records of a stream. */
interface Recorded {
  frame: number;
  notification: { kind: 'N' | 'E' | 'C'; value?: unknown; error?: unknown };
}

/** The parts that a builder may leave out, to match any. */
const OPTIONAL_PARTS = ['error.message', 'error.data', 'params.schema'];
const LETTERS = 'abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ';
const LONGEST_DASHES = 12;

function matches(actual: unknown, expected: unknown, path = ''): boolean {
  if (expected === undefined && OPTIONAL_PARTS.includes(path)) return true;
  if (isMatcher(expected)) return satisfies(actual, expected);
  if (typeof actual !== 'object' || typeof expected !== 'object' || !actual || !expected)
    return Object.is(actual, expected);
  if (Array.isArray(actual) !== Array.isArray(expected)) return false;
  const [left, right] = [partsOf(actual), partsOf(expected)];
  return Object.keys({ ...left, ...right }).every((key) =>
    matches(left[key], right[key], path ? `${path}.${key}` : key),
  );
}

/** A test may compare streams of its own too, whose values keep their content out of their keys. */
function partsOf(value: object): Record<string, unknown> {
  if (value instanceof Error) return { ...value, message: value.message };
  if (value instanceof Date) return { time: value.getTime() };
  return value instanceof Map || value instanceof Set ? { entries: [...value] } : { ...value };
}

const isSameEvent = (
  { notification: actual }: Recorded,
  { notification: expected }: Recorded,
): boolean =>
  actual.kind === expected.kind &&
  matches(actual.value, expected.value) &&
  matches(actual.error, expected.error);

/**
 * The comparison for `new TestScheduler(assertFrames)`. It fails with the expected and the actual
 * marbles, one over the other, and a legend of the frames that differ.
 *
 * ```ts
 * new TestScheduler(assertFrames).run(({ hot, expectObservable }) => {});
 * ```
 */
export function assertFrames(actual: unknown, expected: unknown): void {
  const [got, wanted] = [actual, expected] as [Recorded[], Recorded[]];
  if (![...got, ...wanted].every((entry) => 'notification' in entry)) {
    if (matches(actual, expected)) return;
    throw new Error(comparison('subscriptions', show(expected), show(actual)));
  }
  const agreesAt = (index: number): boolean => {
    const [left, right] = [got[index], wanted[index]];
    return left !== undefined && left.frame === right?.frame && isSameEvent(left, right);
  };
  if (got.length === wanted.length && got.every((_, index) => agreesAt(index))) return;
  throw new Error(explain(got, wanted));
}

const comparison = (what: string, expected: string, actual: string): string =>
  `The ${what} differ\n\n  expected  ${expected}\n  actual    ${actual}\n`;

/** The marble of each event. Those that are alike share a letter. */
function symbolsOf(events: Recorded[]): Map<Recorded, string> {
  const distinct: Recorded[] = [];
  function symbolOf(event: Recorded): string {
    if (event.notification.kind === 'C') return '|';
    const known = distinct.findIndex((other) => isSameEvent(event, other));
    const index = known < 0 ? distinct.push(event) - 1 : known;
    return event.notification.kind === 'E' ? '#' : (LETTERS[index] ?? '?');
  }
  return new Map(events.map((event) => [event, symbolOf(event)]));
}

const pauseOf = (ms: number): string =>
  ms > LONGEST_DASHES ? ` ${ms}ms ` : '-'.repeat(Math.max(0, ms));

function explain(actual: Recorded[], expected: Recorded[]): string {
  const symbols = symbolsOf([...expected, ...actual]);
  const times = [...new Set([...symbols.keys()].map(({ frame }) => frame))].sort((a, b) => a - b);
  function cellOf(events: Recorded[]): string {
    const cell = events.map((event) => symbols.get(event)).join('');
    return cell.length > 1 ? `(${cell})` : cell || '-';
  }

  let [expectedRow, actualRow, now] = ['', '', 0];
  const legend: string[] = [];
  for (const time of times) {
    const wanted = expected.filter(({ frame }) => frame === time);
    const got = actual.filter(({ frame }) => frame === time);
    const width = Math.max(cellOf(wanted).length, cellOf(got).length);
    expectedRow += pauseOf(time - now) + cellOf(wanted).padEnd(width);
    actualRow += pauseOf(time - now) + cellOf(got).padEnd(width);
    now = time + 1;

    const differs = (_: Recorded, index: number): boolean =>
      !got[index] || !wanted[index] || !isSameEvent(got[index], wanted[index]);
    const note = (side: string, event: Recorded): unknown =>
      legend.push(`  ${symbols.get(event)}  ${side} at ${time} ms: ${describe(event)}`);
    for (const event of wanted.filter(differs)) note('expected', event);
    for (const event of got.filter(differs)) note('actual  ', event);
  }
  return [comparison('frames', expectedRow, actualRow), ...legend, ''].join('\n');
}

const show = (value: unknown): string => JSON.stringify(value, showingMatchers);

function describe({ notification: { kind, value, error } }: Recorded): string {
  if (kind !== 'N') return kind === 'C' ? 'the end of the stream' : String(error);
  if (value instanceof Error) return String(value);
  if (!isRecord(value) || value.jsonrpc === undefined) return show(value);
  if (typeof value.method === 'string') return `${value.method} ${show(value.params)}`;
  const outcome = 'error' in value ? 'error' : 'result';
  return `${outcome} for ${show(value.id)} ${show(value.error ?? value.result)}`;
}
