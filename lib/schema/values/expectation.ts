import { isRecord, listOf, recordOf } from '../../protocol/json-values.js';
import type { JsonSchema } from '../../protocol/shapes.js';
import { memoize } from '../../util/memoize.js';
import { resolvePointer } from '../subschemas.js';

/** What may stand at one place in an input: any one of these schemas, none of which is a union. */
export type Expectation = readonly JsonSchema[];
export type Expect = (schema: unknown) => Expectation;

const ANYTHING: Expectation = [{}];
/** Intersections of unions multiply. Past this many cases nothing is expected, and so repaired. */
const MOST_CASES = 1000;

/** Reads the parts of one root schema, through their references, unions and intersections. */
export const expectationsIn = memoize((root: JsonSchema): Expect => {
  const known = new WeakMap<JsonSchema, Expectation>();

  function expect(schema: unknown): Expectation {
    if (!isRecord(schema)) return schema === false ? [] : ANYTHING;
    let expected = known.get(schema);
    if (expected) return expected;
    // What a reference finds if it leads straight back here.
    known.set(schema, ANYTHING);
    expected = flatten(schema);
    known.set(schema, expected);
    return expected;
  }

  function flatten({ $ref, allOf, anyOf, oneOf, ...own }: JsonSchema): Expectation {
    return [
      ...(typeof $ref === 'string' ? [expect(resolvePointer(root, $ref))] : []),
      ...listOf(allOf).map(expect),
      ...[anyOf, oneOf].filter(Array.isArray).map((branches) => branches.flatMap(expect)),
      ...conditionalFields(own),
    ].reduce(intersect, [own]);
  }

  /** The fields that a schema has only under some condition, which is for the validator to test. */
  function conditionalFields({
    then,
    else: otherwise,
    dependentSchemas,
  }: JsonSchema): Expectation[] {
    const names = [then, otherwise, ...Object.values(recordOf(dependentSchemas))]
      .flatMap(expect)
      .flatMap(({ properties }) => Object.keys(recordOf(properties)));
    const properties = Object.fromEntries(names.map((name) => [name, true]));
    return names.length > 0 ? [[{ properties }]] : [];
  }

  return expect;
});

function intersect(lefts: Expectation, rights: Expectation): Expectation {
  if (lefts.length * rights.length > MOST_CASES) return ANYTHING;
  return lefts.flatMap((left) => rights.map((right) => merge(left, right)));
}

function merge(left: JsonSchema, right: JsonSchema): JsonSchema {
  const fields = new Map(Object.entries(recordOf(left.properties)));
  for (const [name, field] of Object.entries(recordOf(right.properties)))
    fields.set(name, fields.has(name) ? { allOf: [fields.get(name), field] } : field);
  return {
    ...left,
    ...right,
    // A default beside a reference overrides that of the part it refers to.
    ...('default' in left && { default: left.default }),
    // An intersection with a record keeps the record's entries.
    ...(isRecord(left.additionalProperties) &&
      !right.additionalProperties && { additionalProperties: left.additionalProperties }),
    properties: Object.fromEntries(fields),
    required: [...listOf(left.required), ...listOf(right.required)],
  };
}

/** The values that a schema lists, if it takes no others. */
export const choicesOf = (schema: JsonSchema): unknown[] | undefined =>
  'const' in schema ? [schema.const] : Array.isArray(schema.enum) ? schema.enum : undefined;

/** Whether a value is of the schema's kind. The finer rules are for the app's validator. */
export function admits(schema: JsonSchema, value: unknown): boolean {
  const kind = value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value;
  const choices = choicesOf(schema);
  if (choices && kind !== 'object' && kind !== 'array') return choices.includes(value);
  const { type } = schema;
  if (type === undefined) return !choices || choices.some((choice) => typeof choice === 'object');
  return Array.isArray(type) ? type.some((name) => isKind(name, kind)) : isKind(type, kind);
}

const isKind = (type: unknown, kind: string): boolean =>
  type === kind || (type === 'integer' && kind === 'number');

export const anyAdmits = (expected: Expectation, value: unknown): boolean =>
  expected.some((schema) => admits(schema, value));

export const declares = (object: JsonSchema, name: string): boolean =>
  Object.hasOwn(recordOf(object.properties), name);

/** The schema of an object's field, or undefined if the object says nothing of it. */
export function fieldSchema(object: JsonSchema, name: string): unknown {
  if (declares(object, name)) return recordOf(object.properties)[name];
  return object.patternProperties ? anyPattern(object) : otherFields(object);
}

export const requires = (object: JsonSchema, name: string): boolean =>
  listOf(object.required).includes(name);

/** A schema with no fields at all is also that of an action with no validator, which gets all. */
export const ignores = (object: JsonSchema, name: string): boolean =>
  fieldSchema(object, name) === undefined &&
  !requires(object, name) &&
  Object.keys(recordOf(object.properties)).length > 0;

export function expectedOfField(objects: Expectation, name: string, expect: Expect): Expectation {
  const expected: JsonSchema[] = [];
  for (const object of objects)
    if (admits(object, {}) && !ignores(object, name))
      expected.push(...expect(fieldSchema(object, name)));
  return expected;
}

export const otherFields = (object: JsonSchema): unknown =>
  object.additionalProperties ?? object.unevaluatedProperties;

/** An app's patterns are never run here, since one may take for ever. Any of them may apply. */
const anyPattern = memoize((object: JsonSchema) => ({
  anyOf: [...Object.values(recordOf(object.patternProperties)), otherFields(object) ?? true],
}));

export const itemSchema = ({ prefixItems, items }: JsonSchema, index: number): unknown =>
  listOf(prefixItems)[index] ?? items;
