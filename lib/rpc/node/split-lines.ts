import { ignoreElements, Observable, tap, type OperatorFunction } from 'rxjs';

const NEWLINE = 0x0a;

const isBlank = (line: Buffer): boolean =>
  line.every((byte) => byte === 0x20 || byte === 0x09 || byte === 0x0d);

/**
 * Cuts chunks into lines, and skips the blank ones. It reads each byte once, and decodes nothing,
 * so a character may span chunks. `assertFits` may throw as soon as a line, ended or not, is too
 * long.
 */
export function splitLines(assertFits: (bytes: number) => void): OperatorFunction<Buffer, Buffer> {
  return (chunks$) =>
    new Observable((subscriber) => {
      let pieces: Buffer[] = [];
      let length = 0;
      const read = (chunk: Buffer): void => {
        for (let start = 0; start < chunk.length && !subscriber.closed;) {
          const end = chunk.indexOf(NEWLINE, start);
          const piece = chunk.subarray(start, end < 0 ? undefined : end);
          assertFits((length += piece.length));
          pieces.push(piece);
          if (end < 0) return;
          const line = pieces.length === 1 ? piece : Buffer.concat(pieces, length);
          [pieces, length, start] = [[], 0, end + 1];
          if (!isBlank(line)) subscriber.next(line);
        }
      };
      return chunks$.pipe(tap(read), ignoreElements()).subscribe(subscriber);
    });
}
