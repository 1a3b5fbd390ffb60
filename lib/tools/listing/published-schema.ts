import { recordOf } from '../../protocol/json-values.js';
import type { JsonSchema } from '../../protocol/shapes.js';
import { toDraft2020 } from '../../schema/plain/draft-2020.js';
import { mapSubschemas, mapValues } from '../../schema/subschemas.js';
import { memoize } from '../../util/memoize.js';
import { wellFormedJson } from '../well-formed.js';
import { fieldNamesOf, withLegalNames } from './field-names.js';
import { loosened } from './loosened.js';

/**
 * An input schema as a model is shown it. It never refuses what the app would take. It throws if
 * the schema cannot be read, since one such tool would fail a client's whole list.
 */
export const publishedSchema = memoize((inputSchema: JsonSchema): JsonSchema => {
  const names = fieldNamesOf(inputSchema);
  const publish = (schema: JsonSchema): JsonSchema =>
    withLegalNames(mapSubschemas(withoutSafeBounds(schema), publish), names);
  const root = loosened(toDraft2020(inputSchema));
  // JSON Schema allows `true` and `false` for a field, but the 1.x client does not.
  const properties = mapValues(recordOf(root.properties), (field) =>
    field === true ? {} : field || { not: {} },
  );
  return wellFormedJson(publish({ ...root, properties }));
});

/** `z.int()` adds these to every field, where they cost tokens and tell a model nothing. */
export function withoutSafeBounds(original: JsonSchema): JsonSchema {
  const schema = { ...original };
  if (schema.minimum === Number.MIN_SAFE_INTEGER) delete schema.minimum;
  if (schema.maximum === Number.MAX_SAFE_INTEGER) delete schema.maximum;
  return schema;
}
