import type { StandardJSONSchemaV1, StandardSchemaV1 } from '@standard-schema/spec';
import { isRecord } from '../protocol/json-values.js';
import type { JsonSchema } from '../protocol/shapes.js';
import { inlineReferences } from './inline-references.js';
import { libraryOptions } from './library-options.js';
import { rejectNonJson, type Side } from './non-json.js';
import { withinSizeLimit } from './schema-size.js';
import { mapSubschemas } from './subschemas.js';
import { isZod4 } from './zod/zod-internals.js';
import { zod4ToJsonSchema } from './zod/zod4.js';

/** The vendor of a validator that was made from a plain JSON Schema. */
export const PLAIN_VENDOR = 'tesseron-rx';

/** Zod makes its `~standard` on first use, which fails on a frozen schema, so it is not read. */
export const isPlain = (validator: StandardSchemaV1): boolean =>
  !isZod4(validator) && validator['~standard'].vendor === PLAIN_VENDOR;

export const notAValidator = (): Error =>
  new Error(
    'it is not a validator: use a Standard Schema, such as z.object({ … }), or a JSON Schema',
  );

/** The JSON Schema to publish, if the validator can describe itself. Its errors say the cure. */
export function toJsonSchema(schema: StandardSchemaV1, side: Side): JsonSchema | undefined {
  const converted = convert(schema, side);
  if (!converted || isPlain(schema)) return converted;
  const tidy = (part: JsonSchema): JsonSchema => withArrayItems(rejectNonJson(part));
  return withinSizeLimit(inlineReferences(withinSizeLimit(converted), tidy));
}

function convert(schema: StandardSchemaV1, side: Side): JsonSchema | undefined {
  if (isZod4(schema)) return zod4ToJsonSchema(schema, side);
  const standard = schema['~standard'] as
    (StandardSchemaV1.Props & Partial<StandardJSONSchemaV1.Props>) | undefined;
  if (!standard) throw notAValidator();
  if (standard.jsonSchema)
    return standard.jsonSchema[side]({
      target: 'draft-2020-12',
      libraryOptions: libraryOptions(standard.vendor, side),
    });
  if (standard.vendor === 'zod')
    throw new Error("it is a zod 3 schema: wrap it in fromZod3() from 'tesseron-rx/zod3'");
  if (standard.vendor === 'valibot')
    throw new Error("wrap it in toStandardJsonSchema() from '@valibot/to-json-schema'");
  return undefined;
}

/** Some clients reject an array with no `items`, and the tuples of draft 7. */
export function withArrayItems(original: JsonSchema): JsonSchema {
  const { additionalItems, ...schema } = mapSubschemas(original, withArrayItems);
  if (![schema.type].flat().includes('array')) return schema;
  if (Array.isArray(schema.items))
    [schema.prefixItems, schema.items] = [schema.items, additionalItems];
  if (isRecord(schema.items)) return schema;
  const { prefixItems, items } = schema;
  const isClosedTuple =
    Array.isArray(prefixItems) &&
    prefixItems.length > 0 &&
    (items === false || schema.maxItems === prefixItems.length);
  return isClosedTuple
    ? { ...schema, items: { anyOf: prefixItems }, maxItems: prefixItems.length }
    : { ...schema, items: {}, ...(items === false && { maxItems: 0 }) };
}
