import { isRecord } from '../protocol/json-values.js';
import type { JsonSchema } from '../protocol/shapes.js';
import { mapSubschemas, mapValues } from './subschemas.js';

const NAMED_PARTS = ['$defs', 'definitions', 'dependentSchemas', 'dependencies'];

/** As `mapSubschemas`, and for definitions too: another runtime's schema may keep its own. */
export function mapParts(
  schema: JsonSchema,
  replace: (part: JsonSchema) => JsonSchema,
): JsonSchema {
  const mapped = mapSubschemas(schema, replace);
  for (const keyword of NAMED_PARTS) {
    const parts = schema[keyword];
    if (isRecord(parts))
      mapped[keyword] = mapValues(parts, (part) => (isRecord(part) ? replace(part) : part));
  }
  return mapped;
}

/** A schema, and every schema inside it. */
export function allParts(root: JsonSchema): JsonSchema[] {
  const parts = [root];
  for (const schema of parts) {
    mapParts(schema, (part) => {
      parts.push(part);
      return part;
    });
  }
  return parts;
}

/** The key that one step of a `$ref` stands for. */
export function pointerKey(step: string): string {
  let key = step;
  try {
    key = decodeURIComponent(step);
  } catch {
    // Some libraries leave a `%` as it is.
  }
  return key.replaceAll('~1', '/').replaceAll('~0', '~');
}
