import { lstatSync, mkdtempSync, rmdirSync, unlinkSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { isRunning, probe } from './liveness.js';

const SOCKET_NAME = 'sock';
/** `tesseron-PID-RANDOM`. The first release left the pid out. */
const FOLDER_NAME = /^tesseron-(?:(\d+)-)?[A-Za-z0-9]{6}$/;
/** A socket's path holds 103 bytes on macOS, and the folder and the socket take 29 of them. */
const LONGEST_PARENT = 74;

const parentFolder = (): string =>
  Buffer.byteLength(tmpdir()) <= LONGEST_PARENT ? tmpdir() : '/tmp';

/** Makes a private folder, and gives the path for a socket in it. */
export const freshSocketPath = (): string =>
  join(mkdtempSync(join(parentFolder(), `tesseron-${process.pid}-`)), SOCKET_NAME);

/** Whether a host of this user made it: the names are ours, and it is a socket in a real folder. */
function isOurs(socketPath: string): boolean {
  const folder = dirname(socketPath);
  if (basename(socketPath) !== SOCKET_NAME || !FOLDER_NAME.test(basename(folder))) return false;
  try {
    const stats = lstatSync(folder);
    return (
      stats.isDirectory() && stats.uid === process.getuid?.() && lstatSync(socketPath).isSocket()
    );
  } catch {
    return false;
  }
}

/** Removes the socket of a dead host, and its folder if nothing else is in it. */
export function sweepSocket(socketPath: string): void {
  if (!isOurs(socketPath)) return;
  try {
    unlinkSync(socketPath);
    rmdirSync(dirname(socketPath));
  } catch {
    // Another process swept it first, or someone keeps a file there.
  }
}

/** Sweeps after killed hosts that left no manifest to be found by. It never rejects. */
export async function sweepAbandonedSockets(): Promise<void> {
  const parent = parentFolder();
  for (const name of await readdir(parent).catch(() => [])) {
    const pid = FOLDER_NAME.exec(name)?.[1];
    const path = join(parent, name, SOCKET_NAME);
    if (pid === undefined || isRunning(Number(pid)) || !isOurs(path)) continue;
    if ((await probe({ path })) === 'refused') sweepSocket(path);
  }
}
