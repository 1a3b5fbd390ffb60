import { ErrorCode, messageOf, TesseronError } from '../protocol/errors.js';
import type { Frame } from '../protocol/frames.js';

/** Stands in the inbound stream for text that was not JSON. */
export const UNPARSABLE = Symbol('unparsable');

const utf8 = new TextDecoder('utf-8', { fatal: true });

export function parseFrame(message: string | Uint8Array | ArrayBuffer): unknown {
  try {
    return JSON.parse(typeof message === 'string' ? message : utf8.decode(message));
  } catch {
    return UNPARSABLE;
  }
}

type Step = [key: string, value: unknown];

/** The way to the first BigInt, or to the first object that lies too deep. A cycle always leads too deep. */
function findFault(value: unknown, levelsLeft: number): Step[] | undefined {
  const toJSON = (value as { toJSON?: unknown }).toJSON;
  const json: unknown = typeof toJSON === 'function' ? toJSON.call(value) : value;
  if (typeof json !== 'object' || json === null) return typeof json === 'bigint' ? [] : undefined;
  if (levelsLeft === 0) return [];
  if (Array.isArray(json)) {
    for (let index = 0; index < json.length; index++) {
      const steps = faultUnder(index, json[index], levelsLeft);
      if (steps) return steps;
    }
  } else {
    // Much faster than Object.keys, and every frame passes here.
    for (const key in json) {
      const steps = faultUnder(key, (json as Record<string, unknown>)[key], levelsLeft);
      if (steps && Object.hasOwn(json, key)) return steps;
    }
  }
  return undefined;
}

function faultUnder(key: string | number, child: unknown, levelsLeft: number): Step[] | undefined {
  const mayHoldOne = (typeof child === 'object' && child !== null) || typeof child === 'bigint';
  const steps = mayHoldOne ? findFault(child, levelsLeft - 1) : undefined;
  return steps && [[String(key), child], ...steps];
}

/** Why a frame cannot travel as JSON, if it cannot. */
export function jsonProblem(frame: object, nesting: number): string | undefined {
  try {
    const steps = findFault(frame, nesting);
    if (!steps) return undefined;
    const values = steps.map(([, value]) => value);
    const pathTo = (end: number): string =>
      steps
        .slice(1, end)
        .map(([key]) => key)
        .join('.');
    if (typeof values.at(-1) === 'bigint') return `a BigInt at ${pathTo(steps.length)} is not JSON`;
    const repeat = values.findIndex((value, index) => values.indexOf(value) < index);
    return repeat < 0
      ? `it is nested too deep: limits.nesting is ${nesting}`
      : `a circular reference (a cycle) at ${pathTo(repeat + 1)} is not JSON`;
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
