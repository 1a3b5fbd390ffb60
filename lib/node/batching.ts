import type { Duplex } from 'node:stream';

const BATCH_MS = 1;
/** Small, so that the peer works on one batch while this end makes the next. */
const BATCH_BYTES = 2048;

/** `reporter` is the invocation id, if the text is a progress report. */
export type Write = (text: string, reporter?: string) => void;

/**
 * Batches only the writes that come back to back. Each invocation's progress is timed on its own, so a handler's
 * report goes out at once even in the middle of other traffic: the handler may block next.
 */
export function batching(socket: Duplex, writeText: (text: string) => void): Write {
  const flushedAt = new Map<string | undefined, number>();
  const endTick = (): void => {
    flushedAt.clear();
    socket.uncork();
  };
  return (text, reporter) => {
    if (flushedAt.size === 0) process.nextTick(endTick);
    const now = performance.now();
    const isBackToBack = now - (flushedAt.get(reporter) ?? -Infinity) < BATCH_MS;
    if (!isBackToBack) flushedAt.set(reporter, now);
    else if (!socket.writableCorked) socket.cork();
    writeText(text);
    if (!isBackToBack || socket.writableLength >= BATCH_BYTES) socket.uncork();
  };
}
