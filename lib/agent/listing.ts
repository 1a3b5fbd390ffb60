import type * as z from 'zod/mini';
import type { OnError } from '../protocol/errors.js';
import { isRecord } from '../protocol/json-values.js';
import { describeMismatch } from '../protocol/shapes.js';

/** The entries of a host's list, by name. A bad entry is left out with a warning. */
export function readListing<T extends { name: string }>(
  entries: unknown[],
  shape: z.ZodMiniType<T>,
  warn: OnError,
): ReadonlyMap<string, T> {
  const listing = new Map<string, T>();
  for (const entry of entries) {
    const parsed = shape.safeParse(entry);
    if (parsed.success) listing.set(parsed.data.name, parsed.data);
    else
      warn(
        new Error(
          `Left out ${JSON.stringify(isRecord(entry) ? entry.name : entry)}: ${describeMismatch(parsed.error)}`,
        ),
      );
  }
  return listing;
}
