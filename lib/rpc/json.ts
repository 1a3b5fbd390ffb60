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

/** False for a BigInt, and for an object that lies too deep. A cycle always leads too deep. */
function fitsJson(value: unknown, levelsLeft: number): boolean {
  if (typeof value !== 'object' && typeof value !== 'bigint') return true;
  const json = jsonOf(value);
  if (typeof json !== 'object' || json === null) return typeof json !== 'bigint';
  if (levelsLeft === 0) return false;
  if (Array.isArray(json)) return json.every((item) => fitsJson(item, levelsLeft - 1));
  for (const key of Object.keys(json))
    if (!fitsJson(json[key as never], levelsLeft - 1)) return false;
  return true;
}

/** Why a frame cannot travel as JSON, if it cannot. */
export function jsonProblem(frame: object, nesting: number): string | undefined {
  try {
    if (fitsJson(frame, nesting)) return undefined;
    // It names a BigInt or a cycle. Mere depth passes, or overflows its stack.
    JSON.stringify(frame);
  } catch (error) {
    if (!/call stack/.test(messageOf(error))) return messageOf(error);
  }
  return `it is nested too deep: limits.nesting is ${nesting}`;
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
