import { clip, wellFormed } from '../well-formed.js';

const MOST_NAMED = 20;
const LONGEST_PATH = 100;

/** Tells a model which of its arguments had no effect. */
export function ignoredNote(ignored: readonly string[]): string {
  const named = ignored.slice(0, MOST_NAMED).map((path) => wellFormed(clip(path, LONGEST_PATH)));
  if (ignored.length > MOST_NAMED) named.push(`and ${ignored.length - MOST_NAMED} more`);
  return `These arguments are not in the tool's schema, and were ignored: ${named.join(', ')}`;
}

/** An object that is shown in place of any text has to carry the note itself. */
export const withIgnored = (
  shown: Record<string, unknown>,
  ignored: readonly string[],
): Record<string, unknown> =>
  ignored.length > 0 ? { ...shown, 'tesseron/note': ignoredNote(ignored) } : shown;
