import type { RecordedExchange } from '../../recording/read-recording.js';
import { fitted } from '../../text-width.js';
import type { CallerConstants } from './caller-constants.js';
import type { RecordedConnection } from '../connections.js';
import { indented } from './literal.js';
import type { TimedStep } from '../timed-steps.js';

/** What a test is written from. */
export interface TestPlan {
  readonly steps: readonly TimedStep[];
  readonly connections: ReadonlyMap<RecordedExchange, RecordedConnection>;
  readonly ignoresReports?: boolean | undefined;
  readonly callers: CallerConstants;
}

const WIDEST_DIFFERENCE = 200;
const WIDEST_ARRAY = 60;

export const differenceOf = ({ difference }: TimedStep): string | undefined =>
  difference && fitted(difference, WIDEST_DIFFERENCE);

/** Code, with a comment on its first line for each of these steps that differs. */
export function withDifference(code: string, ...steps: TimedStep[]): string {
  const [difference] = steps.map(differenceOf).filter(Boolean);
  return difference ? code.replace(/$/m, () => ` // DIFFERS: ${difference}`) : code;
}

/** An array of items that each end in a comma, and may have a comment after it. */
export function arrayOf(items: readonly string[]): string {
  const flat = `[${items.join(' ').slice(0, -1)}]`;
  const fits = flat.length <= WIDEST_ARRAY && !/\n|\/\//.test(flat);
  return fits ? flat : `[\n${indented(items)}\n]`;
}

/** `agent` if there is one, and else `agent1`, `agent2`. */
export const numbered = <T>(stem: string, things: readonly T[]): Map<T, string> =>
  new Map(things.map((thing, at) => [thing, things.length > 1 ? `${stem}${at + 1}` : stem]));

/** Sorts things into lists by a key, in order. */
export function grouped<K, T>(things: Iterable<T>, keyOf: (thing: T) => K): Map<K, T[]> {
  const groups = new Map<K, T[]>();
  for (const thing of things) {
    const key = keyOf(thing);
    if (groups.has(key)) groups.get(key)!.push(thing);
    else groups.set(key, [thing]);
  }
  return groups;
}
