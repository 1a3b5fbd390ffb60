import type { JsonSchema } from '../protocol/shapes.js';
import { mapSubschemas } from './subschemas.js';

/** A converter puts a type's name under this keyword where no JSON value can have that type. */
export const NON_JSON = 'x-non-json';

export const NON_JSON_TYPES = ['date', 'bigint', 'map', 'set', 'symbol', 'function', 'nan', 'file'];

export const DATE_TIME: JsonSchema = { type: 'string', format: 'date-time' };
export const INTEGER_TEXT: JsonSchema = { type: 'string', pattern: '^-?\\d+$' };

const CURES: Record<string, string> = {
  date: 'a string or z.coerce.date()',
  bigint: 'a number, a string or z.coerce.bigint()',
  map: 'a record',
  set: 'an array',
};

/** Throws, naming the field, if JSON cannot meet the schema. A union only loses the branches that JSON cannot meet. */
export function rejectNonJson(schema: JsonSchema, path: string[] = []): JsonSchema {
  const type = schema[NON_JSON];
  if (typeof type === 'string') {
    const where = path.length > 0 ? `field "${path.join('.')}"` : 'it';
    throw new Error(
      `${where} is a ${type}, which JSON cannot carry: use ${CURES[type] ?? 'a JSON type'}`,
    );
  }
  const branches = schema.anyOf as JsonSchema[] | undefined;
  const usable = branches?.filter((branch) => !branch[NON_JSON]);
  const pruned = usable?.some((branch) => branch.type !== 'null')
    ? { ...schema, anyOf: usable }
    : schema;
  return mapSubschemas(pruned, (subschema, field) =>
    rejectNonJson(subschema, field ? [...path, field] : path),
  );
}
