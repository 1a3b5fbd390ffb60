import type { Socket } from 'node:net';
import { map, noop, Observable, share } from 'rxjs';
import { overLimit } from '../../protocol/limits.js';
import { parseFrame } from '../../rpc/json.js';
import { splitLines } from '../../rpc/node/split-lines.js';
import type { Link } from '../../tesseron/peer.js';
import { CLOSE_GRACE_MS, socketLink, type LinkSettings, type SocketFormat } from './socket-link.js';

/**
 * One frame for each line. The stream is shared, so that a bind can hand it on to the session in
 * the middle of a chunk.
 */
export function unixLink(
  socket: Socket,
  settings: LinkSettings,
  isBound: () => boolean = () => true,
): Link {
  const { limits } = settings;
  socket.on('error', noop);
  const chunks$ = new Observable<Buffer>((subscriber) => {
    socket.on('data', (chunk) => subscriber.next(chunk));
    socket.on('error', (error) => subscriber.error(error));
    socket.on('end', () => subscriber.complete()).on('close', () => subscriber.complete());
  });
  const assertFits = (bytes: number): true => {
    const limit = isBound() ? 'frameBytes' : 'unboundFrameBytes';
    if (bytes > limits[limit])
      throw overLimit(limits, limit, 'Closed a connection whose frame is too large');
    return true;
  };
  const format: SocketFormat = {
    frames$: chunks$.pipe(
      splitLines(assertFits),
      map((line) => parseFrame(line as Buffer)),
    ),
    reader: socket,
    writeText: (text) => socket.write(`${text}\n`),
    writePiece(piece, isLast) {
      socket.write(piece);
      if (isLast) socket.write('\n');
    },
    close() {
      socket.destroySoon();
      setTimeout(() => socket.destroy(), CLOSE_GRACE_MS).unref();
    },
  };
  const link = socketLink(socket, format, settings);
  return { ...link, inbound$: link.inbound$.pipe(share()) };
}
