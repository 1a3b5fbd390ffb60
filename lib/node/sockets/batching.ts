import type { Duplex } from 'node:stream';
import type { Frame } from '../../protocol/frames.js';

const BATCH_MS = 1;
/** A batch of answers is small, so that the peer works on it while this end makes the next. */
const BATCH_ANSWER_BYTES = 2048;
/** Notifications start no new work at the peer, so more of them share a system call. */
const BATCH_BYTES = 16_384;

/**
 * Batches only the writes that come back to back. Each invocation's progress is timed on its own,
 * so a handler's report goes out at once even among other traffic: the handler may block next.
 */
export function batching(
  socket: Duplex,
  writeText: (text: string) => void,
): (text: string, frame?: Frame) => void {
  const flushedAt = new Map<unknown, number>();
  let answerBytes = 0;
  const flush = (): void => {
    answerBytes = 0;
    socket.uncork();
  };
  const endTick = (): void => {
    flushedAt.clear();
    flush();
  };
  return (text, frame) => {
    if (flushedAt.size === 0) process.nextTick(endTick);
    const { id, method, params } = (frame ?? {}) as {
      id?: unknown;
      method?: string;
      params: { invocationId?: string };
    };
    const reporter = method === 'actions/progress' ? params.invocationId : undefined;
    const now = performance.now();
    const isBackToBack = now - (flushedAt.get(reporter) ?? -Infinity) < BATCH_MS;
    if (!isBackToBack) flushedAt.set(reporter, now);
    else if (!socket.writableCorked) socket.cork();
    writeText(text);
    if (id !== undefined) answerBytes += text.length;
    if (!isBackToBack || answerBytes >= BATCH_ANSWER_BYTES || socket.writableLength >= BATCH_BYTES)
      flush();
  };
}
