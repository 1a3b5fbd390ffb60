import type { Duplex } from 'node:stream';
import { noop, Observable, Subscription } from 'rxjs';
import type { WebSocket } from 'ws';
import type { OnError } from '../protocol/errors.js';
import type { Limits } from '../protocol/limits.js';
import { parseFrame } from '../rpc/json.js';
import { outbox } from '../rpc/outbox.js';
import type { Link } from '../rpc/peer.js';
import { CLOSE_GRACE_MS, socketWire } from './socket-wire.js';

const GOING_AWAY = 1001;

/** The settings of `ws` at both ends. It closes with 1009 past `maxPayload`, where 0 means no limit. */
export const webSocketSettings = ({
  frameBytes,
}: Limits): { maxPayload: number; perMessageDeflate: false; closeTimeout: number } => ({
  maxPayload: frameBytes < 2 ** 31 ? frameBytes : 0,
  perMessageDeflate: false,
  closeTimeout: CLOSE_GRACE_MS,
});

/** One frame for each message. `socket` is the stream under the WebSocket. */
export function webSocketLink(
  webSocket: WebSocket,
  socket: Duplex,
  limits: Limits,
  onError: OnError,
): Link {
  const writing = new Subscription();
  const wire = socketWire(socket, (text) => webSocket.send(text), writing, limits, onError);
  webSocket.on('error', noop);
  // `ws` answers pings by itself, past the outbox.
  webSocket.on('ping', () => socket.writableLength > limits.unsentBytesHard && socket.destroy());
  const inbound$ = new Observable<unknown>((subscriber) => {
    webSocket.on('message', (data: Buffer) => subscriber.next(parseFrame(data)));
    webSocket.on('error', (error) => subscriber.error(error));
    webSocket.on('close', () => subscriber.complete());
    return () => {
      writing.unsubscribe();
      webSocket.close(GOING_AWAY);
    };
  });
  return { inbound$, send: outbox(wire, limits) };
}
