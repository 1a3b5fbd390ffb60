import { finalize, Observable, Subject } from 'rxjs';
import type { Limits } from '../protocol/limits.js';
import { parseFrame } from '../rpc/json.js';
import { outbox, type Wire } from '../rpc/outbox.js';
import type { Link } from '../rpc/peer.js';

/**
 * Dials with the platform's WebSocket. Emits the link if it opens, to be subscribed at once, and completes when it
 * closes. It merges nothing for a slow agent: the bridge always reads, and does that for it.
 */
export function pageLink$(url: string, limits: Limits): Observable<Link> {
  return new Observable((subscriber) => {
    const socket = new WebSocket(url);
    const frames$ = new Subject<unknown>();
    const close = (): void => subscriber.complete();
    const wire: Wire = {
      write: (text) => socket.send(text),
      byteLength: (text) => new Blob([text]).size,
      unsentBytes: () => socket.bufferedAmount,
      abort: (reason) => frames$.error(reason),
    };
    socket.binaryType = 'arraybuffer';
    socket.onopen = () => subscriber.next({ inbound$: frames$.pipe(finalize(close)), send: outbox(wire, limits) });
    socket.onmessage = ({ data }: MessageEvent<string | ArrayBuffer>) => frames$.next(parseFrame(data));
    socket.onerror = socket.onclose = close;
    return () => {
      frames$.complete();
      socket.close();
    };
  });
}
