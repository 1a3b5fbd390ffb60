import { filter, interval } from 'rxjs';
import type { OnError } from '../protocol/errors.js';
import type { Frame } from '../protocol/frames.js';
import { isRecord } from '../protocol/json-values.js';
import type { Limits } from '../protocol/limits.js';
import { Outbox, progressKey, type Wire } from '../tesseron/outbox.js';

const POLL_MS = 4;
/** The browser is given this much at a time, since nothing can overtake what it holds. */
const WINDOW_BYTES = 64 * 1024;

/** A hidden tab's timers may run only once a minute, so there the browser's own queue is used. */
const canPoll = (): boolean =>
  (globalThis.document as Document | undefined)?.visibilityState === 'visible';

/** A page's WebSocket has no event for a drain, so it is polled, but only while frames wait. */
function pageWire(socket: WebSocket, limits: Limits, abort: Wire['abort']): Wire {
  const hasRoom = (): boolean =>
    socket.bufferedAmount < (canPoll() ? WINDOW_BYTES : limits.unsentBytes);
  let unsentAtLastLook = 0;
  const hasDrainedSome = (): boolean => {
    const before = unsentAtLastLook;
    unsentAtLastLook = socket.bufferedAmount;
    return unsentAtLastLook < before || hasRoom();
  };
  return {
    write: (text) => socket.send(text),
    hasRoom,
    unsentBytes: () => socket.bufferedAmount,
    byteLength: (text) => new TextEncoder().encode(text).length,
    read$: interval(POLL_MS).pipe(filter(hasDrainedSome)),
    abort,
  };
}

/** The backlog of a page's connection. */
export class PageOutbox extends Outbox {
  constructor(socket: WebSocket, limits: Limits, onError: OnError, abort: Wire['abort']) {
    super(pageWire(socket, limits, abort), limits, onError);
  }

  /**
   * An answer or a question never waits for a throttled timer. It takes along what waits, but for
   * the progress that the answer has made stale.
   */
  sendPromptly(frame: Frame): void {
    this.sendFrame(frame);
    if (!('id' in frame) || canPoll()) return;
    if ('result' in frame && isRecord(frame.result))
      this.discard(progressKey(frame.result.invocationId));
    this.flush();
  }
}
