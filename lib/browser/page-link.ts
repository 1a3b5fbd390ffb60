import { finalize, Observable, Subject } from 'rxjs';
import type { Limits } from '../protocol/limits.js';
import { parseFrame } from '../rpc/json.js';
import { outbox, type Wire } from '../rpc/outbox.js';
import type { Link } from '../rpc/peer.js';

/**
 * Dials with the platform's WebSocket. Emits the link if it opens, to be subscribed at once, and completes when it
 * closes. The bridge always reads, so only a burst within one task fills the buffer, and that just loses its last reports.
 */
export function pageLink$(url: string, limits: Limits): Observable<Link> {
  return new Observable((subscriber) => {
    const socket = new WebSocket(url);
    const frames$ = new Subject<unknown>();
    const close = (): void => subscriber.complete();
    const wire: Wire = {
      write(text, frame) {
        const isReport = ['actions/progress', 'log'].includes((frame as { method: string }).method);
        if (!isReport || socket.bufferedAmount < limits.unsentBytes) socket.send(text);
      },
      byteLength: (text) => new Blob([text]).size,
      unsentBytes: () => socket.bufferedAmount,
      abort: (reason) => frames$.error(reason),
    };
    socket.binaryType = 'arraybuffer';
    socket.onopen = () =>
      subscriber.next({ inbound$: frames$.pipe(finalize(close)), send: outbox(wire, limits) });
    socket.onmessage = ({ data }: MessageEvent<string | ArrayBuffer>) =>
      frames$.next(parseFrame(data));
    socket.onerror = socket.onclose = close;
    return () => {
      frames$.complete();
      socket.close();
    };
  });
}
