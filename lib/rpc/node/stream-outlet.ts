import type { Writable } from 'node:stream';
import { Subject } from 'rxjs';
import type { Outlet } from '../outlet.js';

/**
 * Node joins all that a stream holds into one write, and says nothing until the last byte of it is
 * read. So a stream is given this much at a time, or a slow reader would look like a dead one.
 */
const WINDOW_BYTES = 128 * 1024;

/** How texts go onto a stream, if not just as they are. */
export interface Framing<T> {
  writeText(text: string, message?: T): void;
  /** Writes a part of a long text. */
  writePiece(piece: Buffer, isLast: boolean): void;
}

export interface StreamOutlet<T> extends Outlet<T> {
  /** Hands the rest of a long text to the stream. Call it before ending the stream. */
  flush(): void;
}

/** The outlet of a socket or a pipe. Make one for each stream. */
export function streamOutlet<T>(
  stream: Writable,
  framing: Framing<T> = {
    writeText: (text) => stream.write(text),
    writePiece: (piece) => stream.write(piece),
  },
): StreamOutlet<T> {
  const read$ = new Subject<void>();
  let rest: Buffer | undefined;
  const isOpen = (): boolean => stream.writableLength < WINDOW_BYTES || !stream.writableNeedDrain;

  function writeRest(bytes: number): void {
    if (!rest) return;
    const piece = rest.subarray(0, bytes);
    rest = rest.length > bytes ? rest.subarray(bytes) : undefined;
    framing.writePiece(piece, !rest);
  }

  function fillWindow(): void {
    while (rest && isOpen()) writeRest(WINDOW_BYTES);
  }

  const flush = (): void => writeRest(Infinity);
  stream.on('drain', () => {
    fillWindow();
    read$.next();
  });
  return {
    write(text, message) {
      flush();
      if (text.length <= WINDOW_BYTES) return framing.writeText(text, message);
      rest = Buffer.from(text);
      fillWindow();
    },
    flush,
    hasRoom: () => !rest && isOpen(),
    unsentBytes: () => stream.writableLength + (rest?.length ?? 0),
    byteLength: (text) => Buffer.byteLength(text),
    read$,
  };
}
