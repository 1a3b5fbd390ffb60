import { ignoreElements, Observable, tap, type OperatorFunction } from 'rxjs';

const NEWLINE = 0x0a;
const EDGE_BYTES = 512;

/** All that is kept of a line that is too long. */
export interface LongLine {
  readonly bytes: number;
  readonly head: string;
  readonly tail: string;
}

const isBlank = (line: Buffer): boolean =>
  line.every((byte) => byte === 0x20 || byte === 0x09 || byte === 0x0d);

/**
 * Cuts chunks into lines, and skips the blank ones. It decodes nothing, so a character may span
 * chunks. `fits` is asked as a line grows, and may throw. A line that does not fit is read to its
 * end in bounded memory.
 */
export function splitLines(
  fits: (bytes: number) => boolean,
): OperatorFunction<Buffer, Buffer | LongLine> {
  return (chunks$) =>
    new Observable((subscriber) => {
      let pieces: Buffer[] = [];
      let bytes = 0;

      function keep(piece: Buffer): void {
        pieces.push(piece);
        bytes += piece.length;
        if (fits(bytes)) return;
        const kept = Buffer.concat(pieces);
        pieces = [kept.subarray(0, EDGE_BYTES), kept.subarray(-EDGE_BYTES)];
      }

      function takeLine(): Buffer | LongLine {
        const [head, tail] = pieces as [Buffer, Buffer?];
        if (!fits(bytes)) return { bytes, head: String(head), tail: String(tail) };
        return tail ? Buffer.concat(pieces) : head;
      }

      function read(chunk: Buffer): void {
        for (let start = 0; start < chunk.length && !subscriber.closed;) {
          const end = chunk.indexOf(NEWLINE, start);
          keep(chunk.subarray(start, end < 0 ? undefined : end));
          if (end < 0) return;
          const line = takeLine();
          [pieces, bytes, start] = [[], 0, end + 1];
          if ('head' in line || !isBlank(line)) subscriber.next(line);
        }
      }

      return chunks$.pipe(tap(read), ignoreElements()).subscribe(subscriber);
    });
}
