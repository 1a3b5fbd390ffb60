import type { Observable } from 'rxjs';
import { internalsOf, type App } from '../core/app/app.js';
import { contained } from '../util/operators/contain.js';
import { toRecording, type RecordOptions } from './to-recording.js';

export type { RecordOptions };

/**
 * What agents do from now on, as the lines of a recording, which `tesseron-rx marbles` draws or
 * turns into a test. The first line names the format. A line has no line end.
 *
 * ```ts
 * const file = createWriteStream('agent.jsonl', { mode: 0o600 });
 * record(app).subscribe((line) => file.write(`${line}\n`));
 * ```
 */
export function record(app: App, options?: RecordOptions): Observable<string> {
  const { onError } = internalsOf(app);
  return contained(app.trace$.pipe(toRecording(onError, options)), onError);
}
