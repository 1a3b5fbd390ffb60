import { readlinkSync } from 'node:fs';
import type { Manifest } from './manifest.js';

/** Linux names a process's namespaces. A pid, or a loopback port, means nothing outside its own. */
type Namespaces = Pick<Manifest, 'pidNamespace' | 'netNamespace'>;

function readNamespace(kind: 'pid' | 'net'): string | undefined {
  try {
    return readlinkSync(`/proc/self/ns/${kind}`);
  } catch {
    return undefined;
  }
}

let own: Namespaces | undefined;

export const ownNamespaces = (): Namespaces =>
  (own ??= { pidNamespace: readNamespace('pid'), netNamespace: readNamespace('net') });

/** Whether a manifest says that its host is in another namespace than this process. */
export const isForeign = (manifest: Manifest, namespace: keyof Namespaces): boolean =>
  manifest[namespace] !== undefined && manifest[namespace] !== ownNamespaces()[namespace];
