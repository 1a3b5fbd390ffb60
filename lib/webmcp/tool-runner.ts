import {
  catchError,
  defer,
  firstValueFrom,
  fromEvent,
  map,
  NEVER,
  of,
  type Observable,
} from 'rxjs';
import { cancelledByAgent } from '../protocol/errors.js';
import { isRecord, orNull } from '../protocol/json-values.js';
import type { JsonSchema } from '../protocol/shapes.js';
import { invalidInput } from '../schema/issues.js';
import { readInput } from '../tools/read-input.js';
import { describeError } from '../tools/results/describe-error.js';
import { Notes, withNotes } from '../tools/results/notes.js';
import { visibleText, wellFormedJson } from '../tools/well-formed.js';
import type { PageTool } from './registrations.js';

type Perform = (
  input: Record<string, unknown>,
  cancel$: Observable<unknown>,
  notes: Notes,
) => Observable<unknown>;

/** A tool's `run`. The browser checks no input, and loses the message of whatever is thrown. */
export function toolRunner(inputSchema: JsonSchema, perform$: Perform): PageTool['run'] {
  const failure$ = (error: unknown, notes: string[] = []): Observable<unknown> =>
    of(withNotes({ isError: true, error: describeError(error, inputSchema) }, notes));

  function answer$(args: unknown, signal?: AbortSignal): Observable<unknown> {
    if (signal?.aborted) throw cancelledByAgent();
    const { input, ignored } = readInput(inputSchema, args);
    if (!isRecord(input)) throw invalidInput([], 'the input must be an object');
    const notes = new Notes();
    notes.addIgnored(ignored);
    return perform$(input, signal ? fromEvent(signal, 'abort') : NEVER, notes).pipe(
      map((output) => toAnswer(output, notes.texts)),
      catchError((error: unknown) => failure$(error, notes.texts)),
    );
  }

  return (args, signal) =>
    firstValueFrom(
      defer(() => answer$(args, signal)).pipe(catchError((error: unknown) => failure$(error))),
    );
}

/** A copy, since the browser reads it later, when the app may have changed its own. */
function toAnswer(output: unknown, notes: string[]): unknown {
  const value = wellFormedJson<unknown>(JSON.parse(JSON.stringify(orNull(output)) ?? 'null'));
  if (notes.length > 0) return withNotes(isRecord(value) ? value : { result: value }, notes);
  return typeof value === 'string' ? visibleText(value) : value;
}
