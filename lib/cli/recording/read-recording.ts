import { readFileSync } from 'node:fs';
import { isRecord } from '../../protocol/json-values.js';
import { messageOf } from '../../protocol/message-of.js';
import { describeMismatch } from '../../protocol/shapes.js';
import { RECORDING_HEADER } from '../../recording/to-recording.js';
import { parseFrame as parseJson } from '../../rpc/json.js';
import { entryShape, type Entry } from './entry.js';

/** A call, or a read. */
export interface Exchange {
  readonly appId: string;
  readonly name: string;
  /** The line of its first entry. */
  readonly line: number;
  readonly entries: Entry[];
}

export interface Step {
  readonly entry: Entry;
  readonly exchange: Exchange;
}

export interface Recording {
  /** Every entry, in the order of the file. */
  readonly steps: Step[];
  /** In the order in which they began. */
  readonly exchanges: Exchange[];
}

export const isUnfinished = ({ entries }: Exchange): boolean =>
  entries.at(-1)!.type !== 'settled' && entries.at(-1)!.type !== 'read';

const NEWLINE = 0x0a;

const isBlank = (bytes: Buffer): boolean => !bytes.includes('{') && bytes.toString().trim() === '';

/** The lines that are not blank, with their numbers. They stay bytes, so no file is too long. */
function* linesOf(file: Buffer): Generator<[bytes: Buffer, line: number, end: number]> {
  for (let start = 0, line = 1; start < file.length; line++) {
    const newline = file.indexOf(NEWLINE, start);
    const end = newline < 0 ? file.length : newline;
    const bytes = file.subarray(start, end);
    if (!isBlank(bytes)) yield [bytes, line, end];
    start = end + 1;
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

/** Recordings may be joined, and each numbers its calls anew. */
const isHeader = (json: unknown): boolean =>
  isRecord(json) && 'format' in json && !('type' in json);

/** Whether a recording ends with this line: at the end of the file, or where the next begins. */
function endsRecording(rest: Buffer): boolean {
  const [next] = linesOf(rest);
  return !next || isHeader(parseJson(next[0]));
}

export function headerProblem(json: unknown): string | undefined {
  const { format, version } = RECORDING_HEADER;
  if (!isRecord(json) || json.format !== format)
    return `this is not a recording, which is UTF-8 text that starts with ${JSON.stringify(RECORDING_HEADER)}`;
  if (json.version === version) return undefined;
  return typeof json.version === 'number' && json.version > version
    ? `this recording is of version ${json.version}, which is newer than version ${version}. Update tesseron-rx`
    : `the version of a recording must be ${version}`;
}

/** Reads a recording, or throws an error that names the line. */
export function readRecording(path: string, warn: (message: string) => void): Recording {
  const file = readBytes(path);
  const recording: Recording = { steps: [], exchanges: [] };
  let openCalls: Map<string, Exchange> | undefined;

  for (const [bytes, line, end] of linesOf(file)) {
    const where = `${path}, line ${line}`;
    const json = parseJson(bytes);
    if (!openCalls || isHeader(json)) {
      const problem = headerProblem(json);
      if (problem) throw new Error(`${where}: ${problem}`);
      openCalls = new Map();
    } else if (json !== undefined) {
      const { data, error } = entryShape.safeParse(json);
      if (error) throw new Error(`${where}: this is not an entry: ${describeMismatch(error)}`);
      addEntry(recording, openCalls, data, line);
    } else if (isCutOff(bytes.toString()) && endsRecording(file.subarray(end)))
      warn(`${where}: the last line is cut off, and was left out`);
    else throw new Error(`${where}: this is not JSON in UTF-8`);
  }
  if (!openCalls) throw new Error(`${path}, line 1: the file is empty, so it is not a recording`);
  return recording;
}

function addEntry(
  { steps, exchanges }: Recording,
  openCalls: Map<string, Exchange>,
  entry: Entry,
  line: number,
): void {
  const isRead = entry.type === 'read';
  const key = isRead ? '' : JSON.stringify([entry.appId, entry.principal?.id, entry.invocationId]);
  let exchange = entry.type === 'started' ? undefined : openCalls.get(key);
  if (!exchange) {
    const name = isRead ? entry.resourceName : (entry.actionName ?? entry.invocationId);
    exchanges.push((exchange = { appId: entry.appId, name, line, entries: [] }));
    openCalls.set(key, exchange);
  }
  if (isRead || entry.type === 'settled') openCalls.delete(key);
  exchange.entries.push(entry);
  steps.push({ entry, exchange });
}
