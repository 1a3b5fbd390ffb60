import { filter, map, pipe, startWith, type OperatorFunction } from 'rxjs';
import type { TraceEntry } from '../core/call/events.js';
import { isRecord, withoutUndefined } from '../protocol/json-values.js';
import { messageOf } from '../protocol/message-of.js';
import { notRecorded, recordedField } from './recorded-value.js';

/** The first line of a recording. The format is stored: see docs/recordings.md before a change. */
export const RECORDING_HEADER = { format: 'tesseron-rx-recording', version: 1 } as const;

const DEEPEST_CAUSE = 4;
const MOST_CHARS_PER_FIELD = 2 ** 24;

/** Only these fields are taken, since the error of an HTTP client holds its request's headers. */
function errorFields(error: unknown): object {
  const message = messageOf(error);
  try {
    const { name, code, message: shown, data } = Object(error) as Record<string, unknown>;
    return name === 'TesseronError' ? { name, code, message: shown, data } : { name, message };
  } catch {
    return { message };
  }
}

function thrownFields(thrown: unknown, causesLeft = DEEPEST_CAUSE): object {
  const fields = errorFields(thrown);
  try {
    const { stack, cause } = Object(thrown) as Record<string, unknown>;
    const showsCause = cause !== undefined && causesLeft > 0;
    return {
      ...fields,
      stack,
      cause: showsCause ? thrownFields(cause, causesLeft - 1) : undefined,
    };
  } catch {
    return fields;
  }
}

/**
 * An entry as a recording holds it: plain JSON, with no secret and nothing of the app's own, so it
 * may be kept. `error` is `{ name, code?, message, data? }`, and `thrown` adds `stack` and `cause`.
 * Each field is cut after about `maxChars` characters.
 */
export function recordedEntry(entry: TraceEntry, maxChars = MOST_CHARS_PER_FIELD): TraceEntry {
  const { at, appId, principal, type, value, error, thrown, ...detail } = entry as TraceEntry &
    Partial<Record<'value' | 'error' | 'thrown', unknown>>;
  const fields = {
    at: Math.round(at * 1000) / 1000,
    appId,
    principal: principal && { id: principal.id, scopes: principal.scopes },
    type,
    ...detail,
    value: ArrayBuffer.isView(value) ? notRecorded(`${value.byteLength} bytes`) : value,
    error: error === undefined ? undefined : errorFields(error),
    thrown: thrown === undefined ? undefined : thrownFields(thrown),
  };
  const copies = Object.keys(fields).map((name) => [name, recordedField(fields, name, maxChars)]);
  return withoutUndefined(Object.fromEntries(copies)) as TraceEntry;
}

/** JSON allows these in a string, but some readers take them for the end of a line. */
const lineOf = (json: object): string =>
  JSON.stringify(json).replace(
    /[\u0085\u2028\u2029]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );

/** The options of `record()`. */
export interface RecordOptions {
  /** Gets a copy of each entry, and gives the entry to write, or `undefined` to drop it. */
  readonly redact?: (entry: TraceEntry) => TraceEntry | undefined;
}

/** The lines of a recording, without line ends. An entry that fails is left out and reported. */
export function toRecording(
  onError: (error: unknown) => void,
  { redact }: RecordOptions = {},
  /** How many calls are missing from the start of the recording. */
  droppedCalls = 0,
): OperatorFunction<TraceEntry, string> {
  function toLine(entry: TraceEntry): string | undefined {
    const copy = recordedEntry(entry);
    if (!redact) return lineOf(copy);
    const redacted = redact(copy);
    if (!redacted) return undefined;
    if (isRecord(redacted) && 'type' in redacted) return lineOf(recordedEntry(redacted));
    void Promise.resolve(redacted).catch(onError);
    throw new TypeError('redact must give an entry or undefined, at once');
  }
  return pipe(
    map((entry) => {
      try {
        return toLine(entry);
      } catch (cause) {
        const message = `A ${entry.type} entry was left out of the recording: ${messageOf(cause)}`;
        onError(new Error(message, { cause }));
        return undefined;
      }
    }),
    filter((line) => line !== undefined),
    startWith(lineOf(droppedCalls > 0 ? { ...RECORDING_HEADER, droppedCalls } : RECORDING_HEADER)),
  );
}
