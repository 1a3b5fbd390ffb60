import { readdirSync, readFileSync, rmSync, statSync, watch } from 'node:fs';
import { join } from 'node:path';
import { auditTime, interval, merge, Observable, retry, startWith } from 'rxjs';
import { messageOf, type OnError } from '../protocol/errors.js';
import { MIB } from '../protocol/limits.js';
import { describeMismatch } from '../protocol/shapes.js';
import { parseFrame } from '../rpc/json.js';
import { manifestShape, type Manifest } from './manifest.js';

const POLL_MS = 2000;
const SETTLE_MS = 10;

const errorCode = (error: unknown): string | undefined => (error as NodeJS.ErrnoException).code;

/** The running hosts, oldest first. A dead host's manifest is deleted; a malformed one is skipped with a warning. */
export function readManifests(folder: string, warn: OnError): Manifest[] {
  /** A host may stop, or the folder not exist yet, at any moment: that is no fault. */
  function skippingFaults<T>(path: string, read: (path: string) => T[]): T[] {
    try {
      return read(path);
    } catch (error) {
      if (errorCode(error) !== 'ENOENT') warn(new Error(`Skipped ${path}: ${messageOf(error)}`));
      return [];
    }
  }
  return skippingFaults(folder, (path) => readdirSync(path))
    .filter((name) => name.endsWith('.json'))
    .flatMap((name) => skippingFaults(join(folder, name), readIfAlive))
    .sort((left, right) => left.addedAt - right.addedAt);
}

function readIfAlive(path: string): Manifest[] {
  const file = statSync(path);
  if (!file.isFile() || file.size > MIB) throw new Error('it is not a file of at most 1 MiB');
  const json = parseFrame(readFileSync(path));
  if (json === undefined) throw new Error('it is not JSON in UTF-8');
  const parsed = manifestShape.safeParse(json);
  if (!parsed.success) throw new Error(describeMismatch(parsed.error));
  if (parsed.data.pid === undefined || isRunning(parsed.data.pid)) return [parsed.data];
  rmSync(path);
  return [];
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return errorCode(error) === 'EPERM';
  }
}

/** Emits now, and whenever the folder may have changed. */
export function folderChanges$(folder: string): Observable<unknown> {
  const watched$ = new Observable<void>((subscriber) => {
    const watcher = watch(folder, () => subscriber.next()).on('error', (error) =>
      subscriber.error(error),
    );
    return () => watcher.close();
  });
  return merge(
    watched$.pipe(retry({ delay: POLL_MS }), auditTime(SETTLE_MS)),
    interval(POLL_MS),
  ).pipe(startWith(undefined));
}
