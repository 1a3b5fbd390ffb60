import { readFileSync } from 'node:fs';
import { isRecord } from '../../protocol/json-values.js';
import { messageOf } from '../../protocol/message-of.js';
import { parseFrame as parseJson } from '../../rpc/json.js';

/** The header or one entry. `json` is undefined if its text is not JSON. */
export interface FileItem {
  readonly json: unknown;
  /** The number of its line or, in a JSON array, of its item. */
  readonly line: number;
  readonly where: string;
}

type Line = readonly [bytes: Buffer, line: number];

const [LF, CR] = [0x0a, 0x0d];
const BLANK_OR_FENCE = /^\s*((`{3,}|~{3,})[\w ]*\s*)?$/;

/** Recordings may be joined, and each numbers its calls anew. */
export const isHeader = (json: unknown): json is Record<string, unknown> =>
  isRecord(json) && 'format' in json && !('type' in json);

/** The lines with content, however they end. They stay bytes, so no file is too long for a string. */
function* linesOf(file: Buffer): Generator<Line> {
  for (let start = 0, line = 1; start < file.length; line++) {
    let end = start;
    while (end < file.length && file[end] !== LF && file[end] !== CR) end++;
    const bytes = file.subarray(start, end);
    if (bytes.includes('{') || !BLANK_OR_FENCE.test(bytes.toString())) yield [bytes, line];
    start = end + (file[end] === CR && file[end + 1] === LF ? 2 : 1);
  }
}

/** Whether a text starts as an entry does, and leaves a brace open. */
function isCutOff(text: string): boolean {
  const outsideStrings = text.replace(/\\./g, '').replace(/"[^"]*"?/g, '');
  const count = (brace: string): number => outsideStrings.split(brace).length;
  return /^\s*\{("|\s*$)/.test(text) && count('{') > count('}');
}

function readBytes(path: string): Buffer {
  try {
    return readFileSync(path);
  } catch (cause) {
    throw new Error(`Cannot read ${path}: ${messageOf(cause)}`, { cause });
  }
}

function itemsOfArray(path: string, lines: Line[]): FileItem[] {
  const items = parseJson(Buffer.concat(lines.map(([bytes]) => bytes)));
  if (!Array.isArray(items))
    throw new Error(`${path}: it starts as a JSON array, but is not valid JSON`);
  return items.map((json: unknown, index) => ({
    json,
    line: index + 1,
    where: `${path}, item ${index + 1}`,
  }));
}

/** Reads lines of JSON or one JSON array, also from inside a Markdown code fence. */
export function* itemsIn(path: string, warn: (message: string) => void): Generator<FileItem> {
  const lines = [...linesOf(readBytes(path))];
  const opening = lines[0]?.[0].toString('utf8', 0, 100).trim();
  if (opening?.startsWith('[')) return yield* itemsOfArray(path, lines);
  if (opening === '{')
    throw new Error(
      `${path}, line ${lines[0]![1]}: this JSON spans several lines, but a recording has one entry on each line`,
    );

  for (const [index, [bytes, line]] of lines.entries()) {
    const [json, where, next] = [parseJson(bytes), `${path}, line ${line}`, lines[index + 1]];
    // A crash cuts off the last line of a recording, after which the next recording may begin.
    const isCut = index > 0 && json === undefined && isCutOff(bytes.toString());
    if (isCut && (!next || isHeader(parseJson(next[0]))))
      warn(`${where}: the last line is cut off, and was left out`);
    else yield { json, line, where };
  }
}
