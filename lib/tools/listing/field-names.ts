import { isRecord, listOf, recordOf } from '../../protocol/json-values.js';
import type { JsonSchema } from '../../protocol/shapes.js';
import type { Path } from '../../schema/issues.js';
import { asDraft2020 } from '../../schema/plain/draft-2020.js';
import { allParts } from '../../schema/subschemas.js';
import { declares } from '../../schema/values/expectation.js';
import { memoize } from '../../util/memoize.js';

const LEGAL_NAME = /^[\w.-]{1,64}$/;
/** Leaves room for a number that tells two names apart. */
const LONGEST_STEM = 58;

/** The names that a model's API would refuse. Each has one stand-in for a whole schema. */
export interface FieldNames {
  readonly published: ReadonlyMap<string, string>;
  readonly original: ReadonlyMap<string, string>;
}

export const fieldNamesOf = memoize((root: JsonSchema): FieldNames => {
  const names = new Set(
    allParts(asDraft2020(root)).flatMap((part) => Object.keys(recordOf(part.properties))),
  );
  const original = new Map<string, string>();
  // Sorted, so that the order of an app's fields never decides what a stand-in means.
  for (const name of [...names].filter((name) => !LEGAL_NAME.test(name)).sort()) {
    const stem = stemOf(name);
    let standIn = stem;
    for (let n = 2; names.has(standIn) || original.has(standIn); n++) standIn = `${stem}_${n}`;
    original.set(standIn, name);
  }
  return { original, published: new Map([...original].map(([standIn, name]) => [name, standIn])) };
});

export const publishedPath = (path: Path, { published }: FieldNames): Path =>
  path.map((step) => published.get(step as string) ?? step);

function stemOf(name: string): string {
  const unaccented = name.normalize('NFKD').replace(/\p{Mark}/gu, '');
  const words = unaccented.match(/[\w.-]+/g) ?? ['field'];
  return words.join('_').slice(0, LONGEST_STEM);
}

/** One level of a schema, with stand-ins wherever it names a field. */
export function withLegalNames(schema: JsonSchema, { published }: FieldNames): JsonSchema {
  const legal = (name: unknown): unknown => published.get(name as string) ?? name;
  const mapFields = (fields: object, replace: (value: unknown, name: string) => unknown): unknown =>
    Object.fromEntries(
      Object.entries(fields).map(([name, value]) => [legal(name), replace(value, name)]),
    );

  const { properties, required } = schema;
  const renamed = { ...schema };
  if (isRecord(properties))
    renamed.properties = mapFields(properties, (field, name) =>
      published.has(name) ? withLostName(field, name) : field,
    );
  if (Array.isArray(required)) renamed.required = required.map(legal);
  for (const keyword of ['dependentRequired', 'dependentSchemas']) {
    if (isRecord(schema[keyword]))
      renamed[keyword] = mapFields(schema[keyword], (needs) =>
        Array.isArray(needs) ? needs.map(legal) : needs,
      );
  }
  const keys = recordOf(schema.propertyNames);
  if (keys.enum) renamed.propertyNames = { ...keys, enum: listOf(keys.enum).map(legal) };
  return renamed;
}

/** Whether an object's schema names this field, and so was published with its stand-in. */
export const namesField = (object: JsonSchema, name: string): boolean =>
  declares(object, name) ||
  listOf(object.required).includes(name) ||
  listOf(recordOf(object.propertyNames).enum).includes(name);

/** A stand-in for a long name, or one in another script, no longer says what the field is. */
function withLostName(field: unknown, name: string): unknown {
  const isLost = name.length > LONGEST_STEM || /[^ -~]/.test(name);
  if (!isLost || !isRecord(field)) return field;
  const { description } = field;
  return {
    ...field,
    description: typeof description === 'string' ? `${name}: ${description}` : name,
  };
}
