import { closeSync, fchmodSync, fstatSync, openSync, writeFileSync } from 'node:fs';
import { finalize, Subject, tap } from 'rxjs';
import type { TraceEntry } from '../core/call/events.js';
import { messageOf } from '../protocol/message-of.js';
import { toRecording } from '../recording/to-recording.js';
import { warn } from './terminal.js';

const OWNER_ONLY = 0o600;

function openPrivately(path: string): number {
  if (path === '-') throw new Error('Cannot record to "-": stdout is in use, so name a file');
  try {
    const file = openSync(path, 'w', OWNER_ONLY);
    // A file that existed keeps its mode otherwise. That of a device or a pipe is not ours to set.
    if (fstatSync(file).isFile()) fchmodSync(file, OWNER_ONLY);
    return file;
  } catch (cause) {
    throw new Error(`Cannot record to ${path}: ${messageOf(cause)}`, { cause });
  }
}

/**
 * A sink for `traced`, which replaces the file with a recording. Each line is written at once, so
 * the process may exit at any time. It throws if the file cannot be opened; a later fault, such as
 * a full disk, ends only the recording.
 */
export function recordToFile(path: string): Subject<TraceEntry> {
  const file = openPrivately(path);
  const sink = new Subject<TraceEntry>();
  sink
    .pipe(
      toRecording(warn),
      tap((line) => writeFileSync(file, `${line}\n`)),
      finalize(() => closeSync(file)),
    )
    .subscribe({
      error: (error: unknown) => warn(`The recording in ${path} ends here: ${messageOf(error)}`),
    });
  return sink;
}
