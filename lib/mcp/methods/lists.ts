import type { OnError } from '../../protocol/errors.js';
import { MIB } from '../../protocol/limits.js';
import { jsonBytes } from '../../tools/results/message-size.js';
import { sha256Of } from '../../util/sha256.js';
import { invalidParams, quoted } from '../errors.js';
import type { McpParams } from '../messages.js';
import { resultStep, type Step } from '../steps.js';

export interface ListRules<Entry> {
  /** The list's field in the result. */
  readonly name: string;
  /** Tells an entry from the others. If two entries have the same key, the first is listed. */
  readonly keyOf: (entry: Entry) => string;
  readonly bytesOf?: (entry: Entry) => number;
  readonly pageBytes?: number;
}

/**
 * One page of a list. A cursor names the entry that starts its page, so any replica can read it,
 * and a change earlier in the list makes no entry come twice or go missing.
 */
export function listPage<Entry>(
  all: readonly Entry[],
  { cursor }: McpParams,
  { name, keyOf, bytesOf = jsonBytes, pageBytes = MIB }: ListRules<Entry>,
  warn: OnError,
): Step {
  const byKey = new Map<string, Entry>();
  for (const entry of all) if (!byKey.has(keyOf(entry))) byKey.set(keyOf(entry), entry);
  const entries = [...byKey.values()];
  const cursorOf = (entry: Entry): string => sha256Of(`${name} ${keyOf(entry)}`).slice(0, 24);
  const start =
    (cursor ?? undefined) === undefined
      ? 0
      : entries.findIndex((entry) => cursorOf(entry) === cursor);
  if (start < 0)
    throw invalidParams(
      'That cursor is unknown, or the list has changed. List again from the start.',
    );

  const page: Entry[] = [];
  let room = pageBytes;
  for (const entry of entries.slice(start)) {
    const bytes = bytesOf(entry);
    if (bytes > pageBytes)
      warn(
        new Error(
          `Left out ${quoted(keyOf(entry))}, whose entry in the list would pass ${pageBytes / MIB} MiB`,
        ),
      );
    else if ((room -= bytes) >= 0) page.push(entry);
    else return resultStep({ [name]: page, nextCursor: cursorOf(entry) });
  }
  return resultStep({ [name]: page });
}
