import { isRecord, recordOf } from '../../protocol/json-values.js';
import { describeMismatch } from '../../protocol/shapes.js';
import { RECORDING_HEADER } from '../../recording/to-recording.js';
import { entryShape, type Entry } from './entry.js';
import { isHeader, itemsIn } from './recording-file.js';

/** A call, or a read. */
export interface RecordedExchange {
  readonly appId: string;
  readonly name: string;
  /** The line of its first entry. */
  readonly line: number;
  readonly entries: Entry[];
}

export interface RecordedStep {
  readonly entry: Entry;
  readonly exchange: RecordedExchange;
}

export interface Recording {
  /** Every entry, in the order of the file. */
  readonly steps: RecordedStep[];
  /** In the order in which they began. */
  readonly exchanges: RecordedExchange[];
}

export const isUnfinished = ({ entries }: RecordedExchange): boolean =>
  entries.at(-1)!.type !== 'settled' && entries.at(-1)!.type !== 'read';

export function headerProblem(json: unknown): string | undefined {
  const { format, version } = RECORDING_HEADER;
  if (!isRecord(json) || json.format !== format)
    return `this is not a recording, which is UTF-8 text that starts with ${JSON.stringify(RECORDING_HEADER)}`;
  if (json.version === version) return undefined;
  return typeof json.version === 'number' && json.version > version
    ? `this recording is of version ${json.version}, which is newer than version ${version}. Update tesseron-rx`
    : `the version of a recording must be ${version}`;
}

/** The paths of the details that an entry has in the file, but with a value that is of no use. */
function droppedDetails(json: unknown, read: unknown): string[] {
  if (json === read || !isRecord(json) || !isRecord(read)) return [];
  return Object.keys(read).flatMap((name) =>
    read[name] === undefined && (json[name] ?? undefined) !== undefined
      ? name
      : droppedDetails(json[name], read[name]).map((inner) => `${name}.${inner}`),
  );
}

/** Reads a recording, or throws an error that names the line. */
export function readRecording(path: string, warn: (message: string) => void): Recording {
  const recording: Recording = { steps: [], exchanges: [] };
  let openCalls: Map<string, RecordedExchange> | undefined;

  for (const { json, line, where } of itemsIn(path, warn)) {
    if (!openCalls || isHeader(json)) {
      const problem = headerProblem(json);
      if (problem) throw new Error(`${where}: ${problem}`);
      const { droppedCalls } = recordOf(json);
      if (typeof droppedCalls === 'number')
        warn(
          `${where}: ${droppedCalls} earlier calls were not kept, and the others may depend on what those did`,
        );
      openCalls = new Map();
      continue;
    }
    if (json === undefined) throw new Error(`${where}: this is not JSON in UTF-8`);
    const { data, error } = entryShape.safeParse(json);
    if (error) throw new Error(`${where}: this is not an entry: ${describeMismatch(error)}`);
    for (const name of droppedDetails(json, data))
      warn(`${where}: ${name} is not valid, and was left out`);
    if (data.type === 'started' && data.incomplete)
      warn(`${where}: this call is not whole: ${data.incomplete}`);
    addEntry(recording, openCalls, data, line);
  }
  if (!openCalls) throw new Error(`${path}, line 1: the file is empty, so it is not a recording`);
  return recording;
}

function addEntry(
  { steps, exchanges }: Recording,
  openCalls: Map<string, RecordedExchange>,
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
