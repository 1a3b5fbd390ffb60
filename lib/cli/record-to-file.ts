import {
  closeSync,
  fchmodSync,
  fstatSync,
  openSync,
  readSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { finalize, skip, Subject, tap } from 'rxjs';
import type { TraceEntry } from '../core/call/events.js';
import { messageOf } from '../protocol/message-of.js';
import { RECORDING_HEADER, toRecording } from '../recording/to-recording.js';
import { parseFrame } from '../rpc/json.js';
import { headerProblem } from './recording/read-recording.js';
import { warn } from './terminal.js';

const OWNER_ONLY = 0o600;
const HEAD_BYTES = 1024;
const HEADER_LINE = `${JSON.stringify(RECORDING_HEADER)}\n`;

function textAt(file: number, position: number, length: number): string {
  const bytes = Buffer.alloc(length);
  return bytes.toString('utf8', 0, readSync(file, bytes, 0, length, position));
}

/** What has to be written before the next entry. It throws if the file is no recording. */
function preambleFor(file: number, size: number): string {
  const head = textAt(file, 0, HEAD_BYTES);
  if (HEADER_LINE.startsWith(head)) return HEADER_LINE.slice(head.length);
  const problem = headerProblem(parseFrame(head.trimStart().split('\n', 1)[0]!));
  if (problem) throw new Error(`${problem}. The file was left as it is`);
  // A header after a line that a crash cut off tells a reader that this is what happened.
  return textAt(file, size - 1, 1) === '\n' ? '' : `\n${HEADER_LINE}`;
}

function openToAppend(path: string): number {
  // A device or a pipe has no earlier content, and its mode is not ours to set.
  const isStream = statSync(path, { throwIfNoEntry: false })?.isFile() === false;
  const file = openSync(path, isStream ? 'a' : 'a+', OWNER_ONLY);
  if (isStream) return file;
  try {
    const preamble = preambleFor(file, fstatSync(file).size);
    fchmodSync(file, OWNER_ONLY);
    writeFileSync(file, preamble);
    return file;
  } catch (error) {
    closeSync(file);
    throw error;
  }
}

/**
 * A sink for `traced`, which adds to the recording in a file. Each line is written at once, so the
 * process may exit at any time. It throws if the file cannot be opened, or is no recording. A later
 * fault, such as a full disk, ends only the recording.
 */
export function recordToFile(path: string): Subject<TraceEntry> {
  if (path === '-') throw new Error('Cannot record to "-": stdout is in use, so name a file');
  let file: number;
  try {
    file = openToAppend(path);
  } catch (cause) {
    throw new Error(`Cannot record to ${path}: ${messageOf(cause)}`, { cause });
  }
  const sink = new Subject<TraceEntry>();
  sink
    .pipe(
      toRecording(warn),
      // A file has its header by now.
      skip(fstatSync(file).isFile() ? 1 : 0),
      tap((line) => writeFileSync(file, `${line}\n`)),
      finalize(() => closeSync(file)),
    )
    .subscribe({
      error: (error: unknown) => warn(`The recording in ${path} ends here: ${messageOf(error)}`),
    });
  return sink;
}
