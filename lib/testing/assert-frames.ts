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
    throw new Error(
      `The subscriptions differ\n\n  expected  ${JSON.stringify(expected)}\n  actual    ${JSON.stringify(actual)}\n`,
    );
  }
  const agreesAt = (index: number): boolean => {
    const [left, right] = [got[index], wanted[index]];
    return left !== undefined && left.frame === right?.frame && isSameEvent(left, right);
  };
  if (got.length === wanted.length && got.every((_, index) => agreesAt(index))) return;
  throw new Error(explain(got, wanted));
}

function explain(actual: Recorded[], expected: Recorded[]): string {
  const distinct: Recorded[] = [];
  function symbolOf(event: Recorded): string {
    if (event.notification.kind === 'C') return '|';
    const known = distinct.findIndex((other) => isSameEvent(event, other));
    const index = known < 0 ? distinct.push(event) - 1 : known;
    return event.notification.kind === 'E' ? '#' : (LETTERS[index] ?? '?');
  }
  const symbols = new Map([...expected, ...actual].map((event) => [event, symbolOf(event)]));

  const lines = ['', ''];
  const differing = new Set<Recorded>();
  let now = 0;
  for (const time of [...new Set([...symbols.keys()].map(({ frame }) => frame))].sort(
    (a, b) => a - b,
  )) {
    const groups = [expected, actual].map((events) =>
      events.filter(({ frame }) => frame === time),
    ) as [Recorded[], Recorded[]];
    const cells = groups
      .map((group) => group.map((event) => symbols.get(event)).join(''))
      .map((cell) => (cell.length > 1 ? `(${cell})` : cell || '-'));
    const gap =
      time - now > LONGEST_DASHES ? ` ${time - now}ms ` : '-'.repeat(Math.max(0, time - now));
    cells.forEach(
      (cell, row) =>
        (lines[row] += gap + cell.padEnd(Math.max(...cells.map(({ length }) => length)))),
    );
    const [wanted, got] = groups;
    const isPaired = (index: number): boolean =>
      index < wanted.length && index < got.length && isSameEvent(got[index]!, wanted[index]!);
    for (const group of groups)
      group.filter((_, index) => !isPaired(index)).forEach((event) => differing.add(event));
    now = time + 1;
  }

  const legend = [...differing].map(
    (event) =>
      `  ${symbols.get(event)}  ${expected.includes(event) ? 'expected' : 'actual  '} at ${event.frame} ms: ${describe(event)}`,
  );
  return [
    'The frames differ',
    '',
    `  expected  ${lines[0]}`,
    `  actual    ${lines[1]}`,
    '',
    ...legend,
    '',
  ].join('\n');
}

const show = (value: unknown): string => JSON.stringify(value, showingMatchers);

function describe({ notification: { kind, value, error } }: Recorded): string {
  if (kind !== 'N') return kind === 'C' ? 'the end of the stream' : String(error);
  if (value instanceof Error) return String(value);
  if (!isRecord(value) || value.jsonrpc === undefined) return show(value);
  if (typeof value.method === 'string') return `${value.method} ${show(value.params)}`;
  return `${'error' in value ? 'error' : 'result'} for ${show(value.id)} ${show(value.error ?? value.result)}`;
}
