import { connect, type NetConnectOpts } from 'node:net';
import { isLoopback } from '../../util/local-access.js';
import { errorCode } from '../error-code.js';

const PROBE_MS = 1000;

export function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return errorCode(error) === 'EPERM';
  }
}

/** `absent`: no such address can be reached from here. `unknown`: the probe itself failed. */
export type ProbeResult = 'listening' | 'refused' | 'absent' | 'unknown';

/** Connects, and hangs up. It waits for the other end to do so too, and so be free again. */
export function probe(address: NetConnectOpts): Promise<ProbeResult> {
  return new Promise((resolve) => {
    let probed: ProbeResult = 'unknown';
    const socket = connect({ ...address, timeout: PROBE_MS }).resume();
    socket.on('connect', () => {
      probed = 'listening';
      socket.end();
    });
    socket.on('error', (error) => {
      if (errorCode(error) === 'ECONNREFUSED') probed = 'refused';
      if (errorCode(error) === 'ENOENT') probed = 'absent';
    });
    socket.on('timeout', () => socket.destroy()).on('close', () => resolve(probed));
  });
}

/** Like a dial, it never leaves this machine. */
export async function probeUrl(address: string): Promise<ProbeResult> {
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (!url?.port || !isLoopback(url.hostname)) return 'absent';
  return probe({ host: url.hostname.replace(/^\[|\]$/g, ''), port: Number(url.port) });
}
