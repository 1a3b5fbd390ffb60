import type { Duplex } from 'node:stream';
import { noop, Observable } from 'rxjs';
import type { WebSocket } from 'ws';
import type { Limits } from '../../protocol/limits.js';
import { parseFrame } from '../../rpc/json.js';
import type { Link } from '../../tesseron/peer.js';
import { CLOSE_GRACE_MS, socketLink, type LinkSettings, type SocketFormat } from './socket-link.js';

const GOING_AWAY = 1001;

/**
 * The settings of `ws` at both ends. It closes with 1009 past `maxPayload`, where 0 means no limit.
 */
export const webSocketSettings = ({
  frameBytes,
}: Limits): { maxPayload: number; perMessageDeflate: false; closeTimeout: number } => ({
  maxPayload: frameBytes < 2 ** 31 ? frameBytes : 0,
  perMessageDeflate: false,
  closeTimeout: CLOSE_GRACE_MS,
});

/** One frame for each message. `socket` is the stream under the WebSocket. */
export function webSocketLink(webSocket: WebSocket, socket: Duplex, settings: LinkSettings): Link {
  webSocket.on('error', noop);
  // `ws` answers pings by itself, past the outbox.
  webSocket.on('ping', () => {
    if (socket.writableLength > settings.limits.unsentBytesHard) socket.destroy();
  });
  const format: SocketFormat = {
    frames$: new Observable((subscriber) => {
      webSocket.on('message', (data: Buffer) => subscriber.next(parseFrame(data)));
      webSocket.on('error', (error) => subscriber.error(error));
      webSocket.on('close', () => subscriber.complete());
    }),
    reader: webSocket,
    writeText: (text) => webSocket.send(text),
    writePiece: (piece, fin) => webSocket.send(piece, { binary: false, fin }),
    close: () => webSocket.close(GOING_AWAY),
  };
  return socketLink(socket, format, settings);
}
