import { isRecord } from '../protocol/json-values.js';
import type { JsonSchema } from '../protocol/shapes.js';

const BY_NAME = ['properties', 'patternProperties', 'dependentSchemas', '$defs', 'definitions'];
const DIRECT = [
  'items',
  'prefixItems',
  'additionalItems',
  'unevaluatedItems',
  'contains',
  'additionalProperties',
  'unevaluatedProperties',
  'propertyNames',
  'anyOf',
  'oneOf',
  'allOf',
  'not',
  'if',
  'then',
  'else',
];

/** Where a subschema stands in its parent: under a keyword, and perhaps a name or an index. */
export type Position = readonly [keyword: string, key?: string | number];

/** `mapSubschemas`, for whatever stands in the place of a subschema: also `true`, or a mistake. */
export function mapSchemaPlaces(
  schema: JsonSchema,
  replace: (subschema: unknown, position: Position) => unknown,
): JsonSchema {
  return mapValues(schema, (value, keyword) => {
    if (BY_NAME.includes(keyword) && isRecord(value))
      return mapValues(value, (part, name) => replace(part, [keyword, name]));
    if (!DIRECT.includes(keyword) || value === undefined) return value;
    return Array.isArray(value)
      ? value.map((part, index) => replace(part, [keyword, index]))
      : replace(value, [keyword]);
  });
}

/** A copy with each subschema replaced. It goes by keyword, so defaults and examples are left alone. */
export const mapSubschemas = (
  schema: JsonSchema,
  replace: (subschema: JsonSchema, position: Position) => JsonSchema,
): JsonSchema =>
  mapSchemaPlaces(schema, (part, position) => (isRecord(part) ? replace(part, position) : part));

export function subschemasOf(schema: JsonSchema): JsonSchema[] {
  const parts: JsonSchema[] = [];
  mapSchemaPlaces(schema, (part) => isRecord(part) && parts.push(part));
  return parts;
}

/** A schema, and every schema inside it. */
export function allParts(root: JsonSchema): JsonSchema[] {
  const parts = [root];
  for (const schema of parts) for (const part of subschemasOf(schema)) parts.push(part);
  return parts;
}

export const mapValues = <T>(
  record: object,
  replace: (value: unknown, key: string) => T,
): Record<string, T> =>
  Object.fromEntries(Object.entries(record).map(([key, value]) => [key, replace(value, key)]));

export const branchesOf = (schema: JsonSchema): JsonSchema[] | undefined =>
  (schema.anyOf ?? schema.oneOf) as JsonSchema[] | undefined;

/** What a `$ref` such as `#/properties/a~1b` points at, if anything. */
export function resolvePointer(root: unknown, pointer: string): unknown {
  const [start, ...steps] = pointer.split('/');
  const own = (parent: unknown, step: string): unknown => {
    const key = step.replaceAll('~1', '/').replaceAll('~0', '~');
    return Object.hasOwn(Object(parent) as object, key) ? (parent as JsonSchema)[key] : undefined;
  };
  // Some libraries leave a `%` as it is.
  const decoded = (step: string): string =>
    new URLSearchParams(`=${step.replace(/[+&]/g, encodeURIComponent)}`).get('')!;
  return steps.reduce(
    (parent, step) => own(parent, decoded(step)) ?? own(parent, step),
    start === '#' ? root : undefined,
  );
}
