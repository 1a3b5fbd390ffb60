import { MIB } from '../protocol/limits.js';
import type { JsonSchema } from '../protocol/shapes.js';

export const MAX_SCHEMA_BYTES = MIB;

export const schemaTooLarge = (): Error =>
  new Error('its JSON Schema is over the limit of 1 MiB: describe less of it, or split it up');

/** Passes a schema on, or throws. A part counts for each use, and it gives up at the limit. */
export function withinSizeLimit(schema: JsonSchema): JsonSchema {
  let atLeast = 0;
  const text = JSON.stringify(schema, (_, value: unknown) => {
    atLeast += typeof value === 'string' ? value.length + 3 : 2;
    if (atLeast > MAX_SCHEMA_BYTES) throw schemaTooLarge();
    return value;
  });
  if (new Blob([text]).size > MAX_SCHEMA_BYTES) throw schemaTooLarge();
  return schema;
}
