import type { Frame } from '../protocol/frames.js';
import { overLimit, type Limits } from '../protocol/limits.js';
import { stringifyFrame, unsendable } from './json.js';

/** The sending half of a socket. */
export interface Wire {
  readonly write: (text: string, frame: Frame) => void;
  readonly byteLength: (text: string) => number;
  readonly unsentBytes: () => number;
  readonly abort: (reason: Error) => void;
}

/** Writes frames as text. A frame that is too large throws, and a reader that falls too far behind is cut off. */
export const outbox =
  ({ write, byteLength, unsentBytes, abort }: Wire, limits: Limits) =>
  (frame: Frame): void => {
    const text = stringifyFrame(frame, limits.nesting);
    // A character takes three bytes at most, so few frames need measuring.
    if (text.length * 3 > limits.frameBytes && byteLength(text) > limits.frameBytes) {
      throw unsendable(frame, overLimit(limits, 'frameBytes', 'it is too large').message);
    }
    write(text, frame);
    if (unsentBytes() > limits.unsentBytesHard)
      abort(overLimit(limits, 'unsentBytesHard', 'The peer is not reading'));
  };
