import { ErrorCode } from '../../../protocol/errors.js';
import type { Entry, EntryOf } from '../../recording/entry.js';
import { callCode, errorCodeName, holdsUnknown, literal } from './literal.js';
import { arrayOf, withDifference } from './test-parts.js';
import type { TimedStep } from '../timed-steps.js';

/** How a test runner's specs check and wait. Each takes code, and gives a statement. */
export interface Dialect {
  readonly equal: (actual: string, expected: string) => string;
  readonly rejects: (promise: string, fields: string) => string;
  readonly pause: (ms: number) => string;
}

export const MOCHA: Dialect = {
  equal: (actual, expected) => `assert.deepEqual(${actual}, ${expected});`,
  rejects: (promise, fields) => `await assert.rejects(${promise}, ${fields});`,
  pause: (ms) => `await setTimeout(${ms});`,
};

export const VITEST_OR_JEST: Dialect = {
  equal: (actual, expected) => `expect(${actual}).toEqual(${expected});`,
  rejects: (promise, fields) => `await expect(${promise}).rejects.toMatchObject(${fields});`,
  pause: (ms) => `await firstValueFrom(timer(${ms}));`,
};

/** Awaits a call's or a read's Promise, and expects its outcome. */
export function outcomeCheck(
  { equal, rejects }: Dialect,
  promise: string,
  step: TimedStep,
): string {
  const entry = step.entry as EntryOf<'settled' | 'read'>;
  const output = entry.type === 'read' ? entry.value : entry.output;
  const actual = `await ${promise}`;
  // A part that the recording lacks is compared with itself.
  const ownPart = (path: string): string => (path ? `(${actual})${path}` : actual);
  if (!entry.error) return withDifference(equal(actual, literal(output, ownPart)), step);
  const { code, message, data } = entry.error;
  const known = (part: unknown): unknown => (holdsUnknown(part) ? undefined : part);
  const expected =
    entry.type === 'settled' && entry.outcome === 'closed'
      ? { code: errorCodeName(ErrorCode.TransportClosed) }
      : { code: errorCodeName(code), message: known(message), data: known(data) };
  return withDifference(rejects(promise, literal(expected)), step);
}

function reportOf(entry: Entry): unknown {
  if (entry.type === 'question') return entry.request;
  const { level, percent, message, meta, data } = entry as Record<string, unknown>;
  return { level, percent, message, meta, data };
}

/** Expects a list of progress reports, logs or questions. */
export function listCheck(
  { equal }: Dialect,
  actual: string,
  steps: readonly TimedStep[] = [],
): string {
  const items = steps.map((step, index) =>
    withDifference(
      `${literal(reportOf(step.entry), (path) => `${actual}[${index}]?${dotted(path)}`)},`,
      step,
    ),
  );
  return equal(actual, arrayOf(items));
}

const dotted = (path: string): string => (path.startsWith('.') ? path : `.${path}`);

/** A recorded answer as what `onElicit` and `onSample` give, or fail with. */
export function answerCode({ answer, error }: EntryOf<'answer'>): string {
  if (!error) return literal(answer ?? null);
  return callCode('new TesseronError', [
    errorCodeName(error.code),
    error.message ?? '',
    error.data,
  ]);
}
