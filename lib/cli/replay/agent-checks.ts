import { ErrorCode } from '../../protocol/errors.js';
import type { Entry, EntryOf } from '../recording/entry.js';
import type { TimedStep } from './timed-steps.js';
import { callCode, Code, errorCodeName, holdsUnknown, literal } from './literal.js';
import { arrayOf, withDifference } from './test-parts.js';

/** Expects a value. A part that the recording lacks is compared with itself. */
const equality = (actual: string, expected: unknown): string =>
  `assert.deepEqual(${actual}, ${literal(expected, (path) => (path ? `(${actual})${path}` : actual))});`;

/** Awaits a call's or a read's Promise, and expects its outcome. */
export function outcomeCheck(promise: string, step: TimedStep): string {
  const entry = step.entry as EntryOf<'settled' | 'read'>;
  const output = entry.type === 'read' ? entry.value : entry.output;
  if (!entry.error) return withDifference(equality(`await ${promise}`, output), step);
  const { code, message, data } = entry.error;
  const known = (part: unknown): unknown => (holdsUnknown(part) ? undefined : part);
  const expected =
    entry.type === 'settled' && entry.outcome === 'closed'
      ? { code: errorCodeName(ErrorCode.TransportClosed) }
      : { code: errorCodeName(code), message: known(message), data: known(data) };
  return withDifference(
    `${callCode('await assert.rejects', [new Code(promise), expected])};`,
    step,
  );
}

function reportOf(entry: Entry): unknown {
  if (entry.type === 'question') return entry.request;
  const { level, percent, message, meta, data } = entry as Record<string, unknown>;
  return { level, percent, message, meta, data };
}

/** Expects a list of progress reports, logs or questions. */
export function listCheck(actual: string, steps: readonly TimedStep[] = []): string {
  const items = steps.map((step, index) =>
    withDifference(
      `${literal(reportOf(step.entry), (path) => `${actual}[${index}]?${dotted(path)}`)},`,
      step,
    ),
  );
  return `assert.deepEqual(${actual}, ${arrayOf(items)});`;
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
