import { messageOf } from '../protocol/errors.js';
import type { JsonSchema } from '../protocol/shapes.js';

/** Converts one of a definition's schemas into plain JSON. */
export function checked(
  label: string,
  part: string,
  convert: () => JsonSchema | undefined,
): JsonSchema | undefined {
  try {
    const schema = convert();
    return schema && (JSON.parse(JSON.stringify(schema)) as JsonSchema);
  } catch (cause) {
    throw new TypeError(`${label}, ${part}: ${messageOf(cause)}`, { cause });
  }
}
