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
import { invalidInput } from '../tools/input/issues.js';
import { readInput } from '../tools/input/read-input.js';
import { describeError } from '../tools/results/describe-error.js';
import { withIgnored } from '../tools/results/notes.js';
import { visibleText, wellFormedJson } from '../tools/well-formed.js';
import type { PageTool } from './registrations.js';

type Perform = (
  input: Record<string, unknown>,
  cancel$: Observable<unknown>,
) => Observable<unknown>;

/** A tool's `run`. The browser checks no input, and loses the message of whatever is thrown. */
export function toolRunner(inputSchema: JsonSchema, perform$: Perform): PageTool['run'] {
  const failure$ = (error: unknown, ignored: string[] = []): Observable<unknown> =>
    of(withIgnored({ isError: true, error: describeError(error, inputSchema) }, ignored));

  function answer$(args: unknown, signal?: AbortSignal): Observable<unknown> {
    if (signal?.aborted) throw cancelledByAgent();
    const { input, ignored } = readInput(inputSchema, args);
    if (!isRecord(input)) throw invalidInput([], 'the input must be an object');
    return perform$(input, signal ? fromEvent(signal, 'abort') : NEVER).pipe(
      map((output) => toAnswer(output, ignored)),
      catchError((error: unknown) => failure$(error, ignored)),
    );
  }

  return (args, signal) =>
    firstValueFrom(
      defer(() => answer$(args, signal)).pipe(catchError((error: unknown) => failure$(error))),
    );
}

/** A copy, since the browser reads it later, when the app may have changed its own. */
function toAnswer(output: unknown, ignored: string[]): unknown {
  const value = wellFormedJson<unknown>(JSON.parse(JSON.stringify(orNull(output)) ?? 'null'));
  if (ignored.length > 0) return withIgnored(isRecord(value) ? value : { result: value }, ignored);
  return typeof value === 'string' ? visibleText(value) : value;
}
