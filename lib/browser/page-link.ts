import { filter, finalize, interval, noop, Observable, Subject } from 'rxjs';
import { REFUSED_CLOSE_CODE } from '../protocol/addresses.js';
import type { OnError } from '../protocol/errors.js';
import type { Frame } from '../protocol/frames.js';
import { isRecord } from '../protocol/json-values.js';
import type { Limits } from '../protocol/limits.js';
import { holdWhile } from '../rpc/hold-while.js';
import { parseFrame } from '../rpc/json.js';
import { Outbox, progressKey, type Wire } from '../rpc/outbox.js';
import type { Link } from '../rpc/peer.js';

const POLL_MS = 10;

const refusal = (reason: string): Error =>
  new Error(`The bridge refused this page of ${globalThis.location?.origin}. ${reason}`);

/** A page's WebSocket has no event for a drain, so it is polled, but only while frames wait. */
function pageWire(socket: WebSocket, limits: Limits, abort: Wire['abort']): Wire {
  let unsentAtLastLook = 0;
  const hasDrainedSome = (): boolean => {
    const before = unsentAtLastLook;
    unsentAtLastLook = socket.bufferedAmount;
    return unsentAtLastLook < Math.max(before, limits.unsentBytes);
  };
  return {
    write: (text) => socket.send(text),
    hasRoom: () => socket.bufferedAmount < limits.unsentBytes,
    unsentBytes: () => socket.bufferedAmount,
    byteLength: (text) => new TextEncoder().encode(text).length,
    read$: interval(POLL_MS).pipe(filter(hasDrainedSome)),
    abort,
  };
}

/**
 * A hidden tab's timers may run only once a minute, so an answer or a question never waits for the
 * poll. It takes along what waits, but for the progress that the answer has made stale.
 */
function sendPromptly(outbox: Outbox, frame: Frame): void {
  outbox.sendFrame(frame);
  if (!('id' in frame)) return;
  if ('result' in frame && isRecord(frame.result))
    outbox.discard(progressKey(frame.result.invocationId));
  outbox.flush();
}

/**
 * Dials with the platform's WebSocket. Emits the link if it opens, to be subscribed at once, and
 * completes when it closes. It fails if the bridge says that it refuses the page.
 */
export function pageLink$(url: string, limits: Limits, onError: OnError): Observable<Link> {
  return new Observable((subscriber) => {
    const socket = new WebSocket(url);
    const frames$ = new Subject<unknown>();
    const close = (): void => subscriber.complete();
    const wire = pageWire(socket, limits, (reason) => frames$.error(reason));
    const outbox = new Outbox(wire, limits, onError);
    socket.binaryType = 'arraybuffer';
    socket.onopen = () =>
      subscriber.next({
        inbound$: frames$.pipe(holdWhile(outbox.isOverfull$), finalize(close)),
        send: (frame) => sendPromptly(outbox, frame),
      });
    socket.onmessage = ({ data }: MessageEvent<string | ArrayBuffer>) =>
      frames$.next(parseFrame(data));
    // Every failure ends in a close, but Node's `ws` throws an error that nobody listens for.
    socket.onerror = noop;
    socket.onclose = (event?: CloseEvent) =>
      event?.code === REFUSED_CLOSE_CODE ? subscriber.error(refusal(event.reason)) : close();
    return () => {
      frames$.complete();
      outbox.unsubscribe();
      socket.close();
    };
  });
}
