import { messageOf } from '../protocol/errors.js';
import type { JsonSchema } from '../protocol/shapes.js';

/** A mistake in a definition fails where it was written, long before an agent connects. */
export function ensure(condition: unknown, label: string, rule: string): asserts condition {
  if (!condition) throw new TypeError(`${label}: ${rule}`);
}

/** Converts one of a definition's schemas into plain JSON. */
export function checked(label: string, part: string, convert: () => JsonSchema | undefined): JsonSchema | undefined {
  try {
    const schema = convert();
    return schema && (JSON.parse(JSON.stringify(schema)) as JsonSchema);
  } catch (cause) {
    throw new TypeError(`${label}, ${part}: ${messageOf(cause)}`, { cause });
  }
}
