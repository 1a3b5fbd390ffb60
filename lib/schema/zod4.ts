import { toJSONSchema, type $ZodCheck, type $ZodType, type $ZodTypes } from 'zod/v4/core';
import type { JsonSchema } from '../protocol/shapes.js';
import { ignoreRejection } from '../util/ignore-rejection.js';
import type { Side } from './json-schema.js';
import { DATE_TIME, INTEGER_TEXT, NON_JSON, NON_JSON_TYPES } from './non-json.js';
import { mapSubschemas } from './subschemas.js';

export function zod4ToJsonSchema(schema: $ZodType, side: Side): JsonSchema {
  return toJSONSchema(schema, {
    io: side,
    unrepresentable: 'any',
    override({ zodSchema, jsonSchema }) {
      // Before 4.1.13, each copy of zod keeps its descriptions to itself.
      jsonSchema.description ??= (zodSchema as { description?: string }).description;
      zodSchema._zod.def.checks?.forEach(containCheck);
      Object.assign(jsonSchema, describeNonJson(zodSchema, jsonSchema, side));
    },
  });
}

const contained = new WeakSet<object>();

/** Zod starts a field's async checks together and awaits them in turn, so a later one's rejection would end the process. */
function containCheck({ _zod }: $ZodCheck): void {
  const { check } = _zod as { check: (payload: unknown) => Promise<void> | undefined };
  if (contained.has(_zod)) return;
  contained.add(_zod);
  _zod.check = (payload) => ignoreRejection(check(payload));
}

function describeNonJson(
  { _zod: { def } }: $ZodTypes,
  converted: JsonSchema,
  side: Side,
): JsonSchema | undefined {
  if (side === 'input' && def.type === 'pipe' && def.in._zod.def.type === 'transform')
    return afterPreprocessing(converted);
  if (!NON_JSON_TYPES.includes(def.type)) return undefined;
  const coerces = 'coerce' in def && def.coerce;
  if (def.type === 'date' && (coerces || side === 'output')) return DATE_TIME;
  return coerces && side === 'input' ? INTEGER_TEXT : { [NON_JSON]: def.type };
}

/** A preprocessor can make any type out of JSON. */
function afterPreprocessing(schema: JsonSchema): JsonSchema {
  const type = schema[NON_JSON];
  return {
    ...mapSubschemas(schema, afterPreprocessing),
    ...(type === 'date' && DATE_TIME),
    [NON_JSON]: undefined,
  };
}
