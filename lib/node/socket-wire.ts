import type { Duplex } from 'node:stream';
import { defer, fromEvent, timer } from 'rxjs';
import type { Wire } from '../rpc/outbox.js';

const BATCH_MS = 1;
/** Small, so that the peer works on one batch while this end makes the next. */
const BATCH_BYTES = 2048;
const POLL_MS = 1;

/** How long a closing connection may take to say goodbye. */
export const CLOSE_GRACE_MS = 1000;

/**
 * Writes to a socket, and batches only what comes back to back. Each invocation's progress is timed on its own,
 * so a handler's report goes out at once even in the middle of other traffic: the handler may block next.
 */
export function socketWire(socket: Duplex, writeText: (text: string) => void): Wire {
  const flushedAt = new Map<string | undefined, number>();
  const endTick = (): void => {
    flushedAt.clear();
    socket.uncork();
  };
  return {
    write(text, reporter) {
      if (flushedAt.size === 0) process.nextTick(endTick);
      const now = performance.now();
      const isBackToBack = now - (flushedAt.get(reporter) ?? -Infinity) < BATCH_MS;
      if (!isBackToBack) flushedAt.set(reporter, now);
      else if (!socket.writableCorked) socket.cork();
      writeText(text);
      if (!isBackToBack || socket.writableLength >= BATCH_BYTES) socket.uncork();
    },
    byteLength: (text) => Buffer.byteLength(text),
    unsentBytes: () => socket.writableLength,
    // Node announces a drain only after its own buffer was full, which a small limit never lets happen.
    drained$: defer(() => (socket.writableNeedDrain ? fromEvent(socket, 'drain') : timer(POLL_MS))),
    abort: () => socket.destroy(),
  };
}
