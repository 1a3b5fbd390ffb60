import { isRecord } from '../protocol/json-values.js';
import type { JsonSchema } from '../protocol/shapes.js';

const BY_NAME = ['properties', 'patternProperties'];
const DIRECT = [
  'items',
  'prefixItems',
  'additionalItems',
  'additionalProperties',
  'propertyNames',
  'contains',
  'anyOf',
  'oneOf',
  'allOf',
  'not',
  'if',
  'then',
  'else',
];

/** A copy with each subschema replaced. It goes by keyword, so defaults are left alone. */
export function mapSubschemas(
  schema: JsonSchema,
  replace: (subschema: JsonSchema, field?: string) => JsonSchema,
): JsonSchema {
  const visit = (value: unknown, field?: string): unknown =>
    isRecord(value) ? replace(value, field) : value;
  return mapValues(schema, (value, keyword) => {
    if (BY_NAME.includes(keyword) && isRecord(value)) return mapValues(value, visit);
    if (!DIRECT.includes(keyword)) return value;
    return Array.isArray(value) ? value.map((item) => visit(item)) : visit(value);
  });
}

export const mapValues = <T>(
  record: object,
  replace: (value: unknown, key: string) => T,
): Record<string, T> =>
  Object.fromEntries(Object.entries(record).map(([key, value]) => [key, replace(value, key)]));

export const branchesOf = (schema: JsonSchema): JsonSchema[] | undefined =>
  (schema.anyOf ?? schema.oneOf) as JsonSchema[] | undefined;

/** The keys that a JSON Pointer, such as `#/properties/a~1b`, walks. */
export const keysOf = (pointer: string): string[] =>
  pointer
    .split('/')
    .slice(1)
    .map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~'));
