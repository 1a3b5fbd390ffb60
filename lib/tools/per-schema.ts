import type { JsonSchema } from '../protocol/shapes.js';

/** Remembers what was worked out from a schema, for as long as that schema lives. */
export function perSchema<T>(compute: (schema: JsonSchema) => T): (schema: JsonSchema) => T {
  const known = new WeakMap<JsonSchema, T>();
  return (schema) => {
    if (!known.has(schema)) known.set(schema, compute(schema));
    return known.get(schema)!;
  };
}
