import type { Socket } from 'node:net';
import { map, noop, Observable, share, Subscription } from 'rxjs';
import type { OnError } from '../protocol/errors.js';
import { overLimit, type Limits } from '../protocol/limits.js';
import { parseFrame } from '../rpc/json.js';
import { outbox } from '../rpc/outbox.js';
import type { Link } from '../rpc/peer.js';
import { CLOSE_GRACE_MS, socketWire } from './socket-wire.js';
import { splitLines } from './split-lines.js';

/** One frame for each line. The stream is shared, so that a bind can hand it on to the session in the middle of a chunk. */
export function unixLink(
  socket: Socket,
  limits: Limits,
  onError: OnError,
  isBound: () => boolean = () => true,
): Link {
  const writing = new Subscription();
  const wire = socketWire(socket, (text) => socket.write(`${text}\n`), writing, limits, onError);
  socket.on('error', noop);
  const chunks$ = new Observable<Buffer>((subscriber) => {
    socket.on('data', (chunk) => subscriber.next(chunk));
    socket.on('error', (error) => subscriber.error(error));
    socket.on('end', () => subscriber.complete()).on('close', () => subscriber.complete());
    return () => {
      writing.unsubscribe();
      socket.destroySoon();
      setTimeout(() => socket.destroy(), CLOSE_GRACE_MS).unref();
    };
  });
  const assertFits = (bytes: number): void => {
    const limit = isBound() ? 'frameBytes' : 'unboundFrameBytes';
    if (bytes > limits[limit])
      throw overLimit(limits, limit, 'Closed a connection whose frame is too large');
  };
  return {
    inbound$: chunks$.pipe(splitLines(assertFits), map(parseFrame), share()),
    send: outbox(wire, limits),
  };
}
