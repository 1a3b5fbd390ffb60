import { Observable, timer } from 'rxjs';
import type { OnError } from '../protocol/errors.js';
import type { Limits } from '../protocol/limits.js';
import { parseFrame } from '../rpc/json.js';
import { Outbox, type Wire } from '../rpc/outbox.js';
import type { Link } from '../rpc/peer.js';

/** A browser does not announce that its buffer has drained. */
const POLL_MS = 50;

/** Dials with the platform's WebSocket. Emits the link if it opens, and completes when it closes. */
export function pageLink$(url: string, limits: Limits, onError: OnError): Observable<Link> {
  return new Observable((subscriber) => {
    const socket = new WebSocket(url);
    const wire: Wire = {
      write: (text) => socket.send(text),
      byteLength: (text) => new Blob([text]).size,
      unsentBytes: () => socket.bufferedAmount,
      drained$: timer(POLL_MS),
      abort: () => socket.close(),
    };
    const outbox = new Outbox(wire, limits, onError);
    const inbound$ = new Observable<unknown>((inbound) => {
      socket.addEventListener('message', ({ data }: MessageEvent<string | ArrayBuffer>) =>
        inbound.next(parseFrame(data)),
      );
      socket.addEventListener('close', () => inbound.complete());
      return () => subscriber.complete();
    });
    socket.binaryType = 'arraybuffer';
    socket.addEventListener('open', () => subscriber.next({ inbound$, send: outbox.send }));
    socket.addEventListener('error', () => subscriber.complete());
    socket.addEventListener('close', () => subscriber.complete());
    subscriber.add(outbox);
    return () => socket.close();
  });
}
