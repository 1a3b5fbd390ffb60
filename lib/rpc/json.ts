import { ErrorCode, TesseronError } from '../protocol/errors.js';
import type { Frame } from '../protocol/frames.js';
import { jsonOf } from '../protocol/json-values.js';
import { overLimit, type Limits } from '../protocol/limits.js';
import { messageOf } from '../protocol/message-of.js';
import { utf8TextOf } from '../util/bytes.js';

/** Gives `undefined`, which JSON never does, for text that is not JSON. */
export function parseFrame(message: string | Uint8Array | ArrayBuffer): unknown {
  try {
    return JSON.parse(typeof message === 'string' ? message : (utf8TextOf(message) ?? ''));
  } catch {
    return undefined;
  }
}

const mayHaveParts = (value: unknown): boolean =>
  typeof value === 'object' || typeof value === 'bigint';

/** The path to an object that lies too deep, if there is one. A cycle always leads too deep. */
function pathTooDeep(value: unknown, levelsLeft: number): unknown[] | undefined {
  const json = jsonOf(value);
  if (typeof json === 'bigint') throw new TypeError('JSON cannot carry a BigInt');
  if (typeof json !== 'object' || json === null) return undefined;
  if (levelsLeft === 0) return [value];

  let path: unknown[] | undefined;
  if (Array.isArray(json)) {
    for (const item of json) if (mayHaveParts(item)) path ??= pathTooDeep(item, levelsLeft - 1);
  } else {
    for (const key in json) {
      if (!Object.hasOwn(json, key)) continue;
      const field = (json as Record<string, unknown>)[key];
      if (mayHaveParts(field)) path ??= pathTooDeep(field, levelsLeft - 1);
    }
  }
  return path && [value, ...path];
}

/** Why a frame cannot travel as JSON, if it cannot. */
export function jsonProblem(frame: object, nesting: number): string | undefined {
  try {
    const path = pathTooDeep(frame, nesting);
    if (!path) return undefined;
    const isCircular = new Set(path).size < path.length;
    return isCircular ? 'it is circular' : `it is nested too deep: limits.nesting is ${nesting}`;
  } catch (error) {
    return messageOf(error);
  }
}

export function unsendable(frame: Frame, problem: string): TesseronError {
  return new TesseronError(
    ErrorCode.HandlerError,
    `Cannot send ${'method' in frame ? frame.method : 'the answer'}: ${problem}`,
  );
}

export function assertSendable(frame: Frame, nesting: number): void {
  const problem = jsonProblem(frame, nesting);
  if (problem) throw unsendable(frame, problem);
}

export function stringifyFrame(frame: Frame, nesting: number): string {
  let text: string;
  try {
    text = JSON.stringify(frame);
  } catch (error) {
    throw unsendable(frame, jsonProblem(frame, nesting) ?? messageOf(error));
  }
  // A level takes two characters, so a short text cannot be too deep.
  if (text.length > 2 * nesting) assertSendable(frame, nesting);
  return text;
}

/** A frame as the text for a socket. It throws if the frame cannot travel. */
export function encodeFrame(frame: Frame, limits: Limits): string {
  const text = stringifyFrame(frame, limits.nesting);
  // A character takes three bytes at most, so few frames need measuring.
  if (text.length * 3 > limits.frameBytes && new Blob([text]).size > limits.frameBytes)
    throw unsendable(frame, overLimit(limits, 'frameBytes', 'it is too large').message);
  return text;
}
