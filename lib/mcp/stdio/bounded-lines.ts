import { Observable, type OperatorFunction } from 'rxjs';

const NEWLINE = 0x0a;
const EDGE_BYTES = 512;

/** All that is kept of a line that is too long. */
export interface LongLine {
  readonly bytes: number;
  readonly head: string;
  readonly tail: string;
}

/** Cuts chunks into lines. One over `maxBytes` is read to its end in bounded memory. */
export function boundedLines(maxBytes: number): OperatorFunction<Buffer, string | LongLine> {
  return (chunks$) =>
    new Observable((subscriber) => {
      let pieces: Buffer[] = [];
      let bytes = 0;
      const keep = (piece: Buffer): void => {
        pieces.push(piece);
        if ((bytes += piece.length) <= maxBytes) return;
        const kept = Buffer.concat(pieces);
        pieces = [kept.subarray(0, EDGE_BYTES), kept.subarray(-EDGE_BYTES)];
      };
      const endLine = (): void => {
        const [head, tail] = bytes > maxBytes ? pieces.map(String) : [];
        const line = head && tail ? { bytes, head, tail } : Buffer.concat(pieces).toString();
        [pieces, bytes] = [[], 0];
        subscriber.next(line);
      };
      return chunks$.subscribe({
        next(chunk) {
          let start = 0;
          for (let end; (end = chunk.indexOf(NEWLINE, start)) >= 0; start = end + 1) {
            keep(chunk.subarray(start, end));
            endLine();
          }
          if (start < chunk.length) keep(chunk.subarray(start));
        },
        error: (error: unknown) => subscriber.error(error),
        complete: () => subscriber.complete(),
      });
    });
}
