import { from, map, tap, toArray, type Observable } from 'rxjs';
import type { TraceEntry } from '../core/events.js';
import { toRecording } from '../core/to-recording.js';
import type { OnError } from '../protocol/errors.js';
import { h } from './dom.js';

/** Downloads the entries as a recording. */
export function saveRecording$(
  appId: string,
  entries: TraceEntry[],
  onError: OnError,
): Observable<unknown> {
  return from(entries).pipe(
    toRecording(onError),
    map((line) => `${line}\n`),
    toArray(),
    tap((lines) => {
      const href = URL.createObjectURL(new Blob(lines, { type: 'application/jsonl' }));
      h('a', { href, download: `${appId}-recording.jsonl` }).click();
      URL.revokeObjectURL(href);
    }),
  );
}
