import { readdirSync, watch } from 'node:fs';
import { join } from 'node:path';
import { auditTime, interval, merge, Observable, retry, startWith, Subject } from 'rxjs';
import type { OnError } from '../../protocol/errors.js';
import { messageOf } from '../../protocol/message-of.js';
import { errorCode } from '../error-code.js';
import { FoundManifest } from './found-manifest.js';
import type { Manifest } from './manifest.js';

const POLL_MS = 2000;
const SETTLE_MS = 10;

/** By folder and path: what the last reading found. */
const known = new Map<string, Map<string, FoundManifest>>();
const foundListening$ = new Subject<void>();

/**
 * The hosts that are known to run, oldest first. A malformed file is skipped with one warning. If a
 * manifest's pid does not prove that its host runs, the host is left out while its socket is tried.
 * After that the file is deleted, or `folderChanges$` emits and the host is listed.
 */
export function readManifests(folder: string, warn: OnError): Manifest[] {
  /** A host may stop, or the folder not exist yet, at any moment: that is no fault. */
  function skippingFaults<T>(path: string, read: () => T): T | undefined {
    try {
      return read();
    } catch (error) {
      if (errorCode(error) !== 'ENOENT') warn(new Error(`Skipped ${path}: ${messageOf(error)}`));
      return undefined;
    }
  }
  const before = known.get(folder);
  const files = new Map<string, FoundManifest>();
  for (const name of skippingFaults(folder, () => readdirSync(folder)) ?? []) {
    if (!name.endsWith('.json')) continue;
    const path = join(folder, name);
    files.set(path, before?.get(path) ?? new FoundManifest(path, () => foundListening$.next()));
  }
  known.set(folder, files);
  return [...files]
    .flatMap(([path, file]) => skippingFaults(path, () => file.read()) ?? [])
    .sort(
      (left, right) => left.addedAt - right.addedAt || left.appName.localeCompare(right.appName),
    );
}

/**
 * Like `readManifests`, for a caller that reads the folder only once. It waits until each socket
 * has been tried.
 */
export async function runningHosts(folder: string, warn: OnError): Promise<Manifest[]> {
  const manifests = readManifests(folder, warn);
  const probes = [...known.get(folder)!.values()].flatMap(({ probing }) => probing ?? []);
  if (probes.length === 0) return manifests;
  await Promise.all(probes);
  return readManifests(folder, warn);
}

/** Emits now, and whenever the folder's hosts may have changed. */
export function folderChanges$(folder: string): Observable<unknown> {
  const watched$ = new Observable<void>((subscriber) => {
    const watcher = watch(folder, () => subscriber.next()).on('error', (error) =>
      subscriber.error(error),
    );
    return () => watcher.close();
  });
  return merge(
    merge(watched$.pipe(retry({ delay: POLL_MS })), foundListening$).pipe(auditTime(SETTLE_MS)),
    interval(POLL_MS),
  ).pipe(startWith(undefined));
}
