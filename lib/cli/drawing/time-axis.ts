import type { RecordedExchange, RecordedStep } from '../recording/read-recording.js';
import type { Entry } from '../recording/entry.js';

export interface TimeAxis {
  readonly columnOf: ReadonlyMap<Entry, number>;
  /** For each column that has an entry, the time of its first, in ms since the start. */
  readonly times: ReadonlyMap<number, number>;
  /** The columns that stand for a shortened silence. */
  readonly silences: ReadonlySet<number>;
}

const SHORTEST_SILENCE_MS = 1000;
/** A pause this many times the usual one is a silence. */
const SILENCE_FACTOR = 8;
const SILENCE_COLUMNS = 4;
const CROWDED_SHARE = 0.8;
/** A limit on the scale, so that a call that took no time is not stretched across the screen. */
const MOST_COLUMNS_PER_MS = 1;

interface Gap {
  /** The time since the entry before, unless that is a silence. */
  readonly ms: number;
  readonly isSilence: boolean;
  /** The index of the entry before it in its own lane. */
  readonly follows: number | undefined;
}

function gapsOf(steps: readonly RecordedStep[]): Gap[] {
  const pauses = steps.map(({ entry }, index) =>
    Math.max(0, entry.at - (steps[index - 1]?.entry ?? entry).at),
  );
  const usual = Float64Array.from(pauses).sort()[(pauses.length - 1) >> 1]!;
  const longest = Math.max(SHORTEST_SILENCE_MS, SILENCE_FACTOR * usual);
  const latest = new Map<RecordedExchange, number>();
  return steps.map(({ exchange }, index) => {
    const follows = latest.get(exchange);
    latest.set(exchange, index);
    const isSilence = pauses[index]! > longest;
    return { ms: isSilence ? 0 : pauses[index]!, isSilence, follows };
  });
}

/** Time takes `perMs` columns, and each entry is at least `apart` from the last of its lane. */
function positionsOf(gaps: readonly Gap[], perMs: number, apart: number): Float64Array {
  const positions = new Float64Array(gaps.length);
  let position = 0;
  gaps.forEach(({ ms, isSilence, follows }, index) => {
    position += isSilence ? SILENCE_COLUMNS * apart : ms * perMs;
    if (follows !== undefined) position = Math.max(position, positions[follows]! + apart);
    positions[index] = position;
  });
  return positions;
}

/** Lays entries out from left to right: to scale where there is room, and always in order. */
export function timeAxis(steps: readonly RecordedStep[], columns: number): TimeAxis {
  const gaps = gapsOf(steps);
  const last = columns - 1;
  const lengthAt = (perMs: number, apart: number): number =>
    positionsOf(gaps, perMs, apart).at(-1)!;
  // With more entries than columns, they share most of them, and time gets the rest.
  const tightest = lengthAt(0, 1);
  const apart = tightest <= last ? 1 : (last * CROWDED_SHARE) / tightest;
  const totalMs = gaps.reduce((sum, { ms }) => sum + ms, 0);
  let [fits, tooLarge] = [0, Math.min(MOST_COLUMNS_PER_MS, columns / totalMs)];
  for (let round = 0; round < 12; round++) {
    const perMs = (fits + tooLarge) / 2;
    if (lengthAt(perMs, apart) <= last) fits = perMs;
    else tooLarge = perMs;
  }

  const positions = positionsOf(gaps, fits, apart);
  const [columnOf, times] = [new Map<Entry, number>(), new Map<number, number>()];
  const silences = new Set<number>();
  steps.forEach(({ entry }, index) => {
    const column = Math.round(positions[index]!);
    columnOf.set(entry, column);
    if (!times.has(column)) times.set(column, Math.max(0, entry.at - steps[0]!.entry.at));
    if (!gaps[index]!.isSilence) return;
    const before = Math.round(positions[index - 1]!);
    if (column > before) silences.add((before + column) >> 1);
  });
  return { columnOf, times, silences };
}
