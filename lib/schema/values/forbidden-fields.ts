import { handlerError } from '../../protocol/errors.js';
import { isRecord, recordOf } from '../../protocol/json-values.js';
import type { JsonSchema } from '../../protocol/shapes.js';
import { memoize } from '../../util/memoize.js';
import type { Path } from '../issues.js';
import { choicesOf, declares, fieldSchema, otherFields } from './expectation.js';
import { likelyCases, mapObjects, type Fields, type Place } from './map-objects.js';

const patternsOf = memoize(({ patternProperties }: JsonSchema) =>
  Object.keys(recordOf(patternProperties)).map((pattern) => new RegExp(pattern)),
);

const allowsNothing = (schema: unknown): boolean =>
  schema === false || (isRecord(schema) && JSON.stringify(schema.not) === '{}');

function forbids(object: JsonSchema, name: string): boolean {
  if (declares(object, name)) return allowsNothing(fieldSchema(object, name));
  if (choicesOf(recordOf(object.propertyNames))?.includes(name) === false) return true;
  return allowsNothing(otherFields(object)) && !patternsOf(object).some((one) => one.test(name));
}

function trimmed(object: Fields, place: Place): Fields {
  const likely = likelyCases(object, place);
  const isAllowed = (name: string): boolean => !likely.every((one) => forbids(one, name));
  if (Object.keys(object).every(isAllowed)) return object;
  return Object.fromEntries(Object.entries(object).filter(([name]) => isAllowed(name)));
}

/** Nothing says which of its fields may go out, as with a whole user in the place of their id. */
function refuseMisfit(path: Path): never {
  const where = path.length > 0 ? `${path.join('.')} is` : 'it is';
  throw handlerError(`Invalid output: ${where} an object or a list where its schema has none`);
}

/** A value without the fields that its schema forbids, at any depth. */
export const withoutForbiddenFields = (schema: JsonSchema | undefined, value: unknown): unknown =>
  schema ? mapObjects(schema, value, { before: trimmed, onMisfit: refuseMisfit }) : value;
