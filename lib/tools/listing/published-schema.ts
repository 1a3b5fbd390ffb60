import { isRecord } from '../../protocol/json-values.js';
import type { JsonSchema } from '../../protocol/shapes.js';
import { withObjectRoot } from '../../schema/object-root.js';
import { mapParts } from '../../schema/schema-parts.js';
import { mapValues } from '../../schema/subschemas.js';
import { memoize } from '../../util/memoize.js';
import { wellFormedJson } from '../well-formed.js';
import { fieldNamesOf, withLegalNames } from './field-names.js';
import { withoutLookarounds } from './lookarounds.js';

/** An input schema as a model is shown it. It throws if MCP cannot take the schema. */
export const publishedSchema = memoize((inputSchema: JsonSchema): JsonSchema => {
  const names = fieldNamesOf(inputSchema);
  const publish = (schema: JsonSchema): JsonSchema =>
    withLegalNames(mapParts(withoutSafeBounds(withoutLookarounds(schema)), publish), names);
  return wellFormedJson(publish(fitForMcp(objectRootOf(inputSchema))));
});

/** An object with a union or a reference beside its type cannot be merged, but MCP takes it. */
function objectRootOf(schema: JsonSchema): JsonSchema {
  try {
    return withObjectRoot(schema);
  } catch (error) {
    if (schema.type !== 'object') throw error;
    return { properties: {}, ...schema };
  }
}

/** `z.int()` adds these to every field, where they cost tokens and tell a model nothing. */
export function withoutSafeBounds(original: JsonSchema): JsonSchema {
  const schema = { ...original };
  if (schema.minimum === Number.MIN_SAFE_INTEGER) delete schema.minimum;
  if (schema.maximum === Number.MAX_SAFE_INTEGER) delete schema.maximum;
  return schema;
}

/** One tool that a client cannot parse would fail its whole list. */
function fitForMcp(root: JsonSchema): JsonSchema {
  const { properties, required = [], $schema = '' } = root;
  if (!isRecord(properties))
    throw new Error('the properties of its input schema must be an object');
  if (!Array.isArray(required) || required.some((name) => typeof name !== 'string'))
    throw new Error('the required fields of its input schema must be a list of names');
  if (typeof $schema !== 'string')
    throw new Error('the $schema of its input schema must be a string');
  return {
    ...root,
    properties: mapValues(properties, (property, field) => {
      // JSON Schema allows `true` and `false` here, but the 1.x client does not.
      if (typeof property === 'boolean') return property ? {} : { not: {} };
      if (isRecord(property)) return property;
      throw new Error(`input field "${field}" has no schema`);
    }),
  };
}
