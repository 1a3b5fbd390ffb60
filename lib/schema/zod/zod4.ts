import { toJSONSchema, type $ZodRegistry } from 'zod/v4/core';
import type { JsonSchema } from '../../protocol/shapes.js';
import { isTooBigToInline } from '../inline-references.js';
import { afterPreprocessing, describeNonJson, isJsonLiteral, type Side } from '../non-json.js';
import { copyOfZod4, hasFlaggedPattern, metadataOfZod4, partOfZod4 } from './zod-internals.js';

/** An id would only make a reference, which is inlined again. */
const metadata = {
  get(copy: object) {
    const { id, ...notes } = metadataOfZod4(copy) ?? {};
    return notes;
  },
} as unknown as $ZodRegistry<JsonSchema>;

export function zod4ToJsonSchema(schema: object, side: Side): JsonSchema {
  const convert = (reused: 'ref' | 'inline'): JsonSchema =>
    toJSONSchema(copyOfZod4(schema), {
      io: side,
      reused,
      metadata,
      unrepresentable: 'any',
      override({ zodSchema, jsonSchema }) {
        // Any key keeps zod from making an `anyOf` a list of types, which some clients reject.
        jsonSchema.description ??= undefined;
        Object.assign(jsonSchema, corrections(zodSchema, jsonSchema, side));
      },
    });
  // Inlining can grow without bound, but only it lets a preprocessor correct a reused part.
  const compact = convert('ref');
  return !compact.$defs || isTooBigToInline(compact) ? compact : convert('inline');
}

function corrections(copy: object, converted: JsonSchema, side: Side): JsonSchema | undefined {
  const part = partOfZod4(copy);
  if (side === 'input' && part.preprocesses) return afterPreprocessing(converted);
  if (hasFlaggedPattern(copy)) return { pattern: undefined, allOf: undefined };
  // Zod publishes `1n` as `1`, which it then refuses.
  if (converted.enum && part.values?.some(isJsonLiteral))
    return { enum: part.values.filter(isJsonLiteral) };
  return describeNonJson(part, side);
}
