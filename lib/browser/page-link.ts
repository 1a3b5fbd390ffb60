import { finalize, Observable, Subject } from 'rxjs';
import type { OnError } from '../protocol/errors.js';
import type { Limits } from '../protocol/limits.js';
import { holdWhile } from '../rpc/hold-while.js';
import { parseFrame } from '../rpc/json.js';
import { REFUSED_CLOSE_CODE } from '../tesseron/addresses.js';
import type { Link } from '../tesseron/peer.js';
import { PageOutbox } from './page-outbox.js';

const refusal = (reason: string): Error =>
  new Error(`The bridge refused this page of ${globalThis.location?.origin}. ${reason}`);

/**
 * Dials with the platform's WebSocket. Emits the link if it opens, to be subscribed at once, and
 * completes when it closes. It fails if the bridge says that it refuses the page.
 */
export function pageLink$(url: string, limits: Limits, onError: OnError): Observable<Link> {
  return new Observable((subscriber) => {
    const socket = new WebSocket(url);
    const frames$ = new Subject<unknown>();
    const close = (): void => subscriber.complete();
    const outbox = new PageOutbox(socket, limits, onError, (reason) => frames$.error(reason));
    socket.binaryType = 'arraybuffer';
    socket.onopen = () =>
      subscriber.next({
        inbound$: frames$.pipe(holdWhile(outbox.isOverfull$), finalize(close)),
        send: (frame) => outbox.sendPromptly(frame),
      });
    socket.onmessage = ({ data }: MessageEvent<string | ArrayBuffer>) =>
      frames$.next(parseFrame(data));
    socket.onerror = close;
    socket.onclose = (event?: CloseEvent) =>
      event?.code === REFUSED_CLOSE_CODE ? subscriber.error(refusal(event.reason)) : close();
    return () => {
      frames$.complete();
      outbox.unsubscribe();
      socket.close();
    };
  });
}
