import { isRecord, recordOf } from '../../protocol/json-values.js';
import type { JsonSchema } from '../../protocol/shapes.js';
import { memoize } from '../../util/memoize.js';
import { invalidFields, invalidInput, type Path } from '../issues.js';
import { declares, fieldSchema, ignores, requires, type Expectation } from './expectation.js';
import { likelyCases, mapObjects, type Fields, type Place } from './map-objects.js';

/** Gemini CLI adds this to every schema for its own use, and then passes it on. */
export const CLIENT_FIELD = 'wait_for_previous';

const MOST_NAMED = 20;

const folded = (name: string): string => name.replace(/[_-]/g, '').toLowerCase();

const namesBySpelling = memoize(({ properties }: JsonSchema) => {
  const names = new Map<string, string[]>();
  for (const name of Object.keys(recordOf(properties)))
    names.set(folded(name), [...(names.get(folded(name)) ?? []), name]);
  return names;
});

function isDeclared(cases: Expectation, name: string): boolean {
  for (const one of cases) if (declares(one, name)) return true;
  return false;
}

/** Whether the schema makes no room for such a field. */
const isUnlisted = (object: JsonSchema, name: string): boolean =>
  !fieldSchema(object, name) && !requires(object, name);

/** One object, with each field that differs from the schema's only by case, `_` or `-` renamed. */
export function respelled(object: Fields, { cases, path }: Place): Fields {
  const isKnown = (key: string): boolean => isDeclared(cases, key);
  if (Object.keys(object).every(isKnown)) return object;

  const fields = new Map(Object.entries(object));
  for (const [key, value] of Object.entries(object)) {
    if (isKnown(key) || cases.some((one) => requires(one, key))) continue;
    const meant = new Set(cases.flatMap((one) => namesBySpelling(one).get(folded(key)) ?? []));
    const [name] = meant;
    // Where any field is welcome, a name such as `_id` is one of its own.
    if (name === undefined || (key.startsWith('_') && !cases.every((one) => isUnlisted(one, key))))
      continue;
    if (meant.size === 1 && (!fields.has(name) || fields.get(name) === value)) {
      fields.delete(key);
      fields.set(name, value);
    } else if (cases.every((one) => ignores(one, key))) {
      const doubt =
        meant.size > 1 ? `may mean ${[...meant].join(' or ')}` : `also given as ${name}`;
      throw invalidInput([...path, key], doubt);
    }
  }
  return Object.fromEntries(fields);
}

/** An input with its fields spelled as its schema spells them, at any depth. */
export const withSchemaSpelling = (schema: JsonSchema, input: unknown): unknown =>
  mapObjects(schema, input, { before: respelled });

/** Throws -32004 if the input has a field that `isLost` picks. */
function refuseFields(
  schema: JsonSchema,
  input: unknown,
  isLost: (name: string, likely: Expectation, path: Path) => boolean,
): void {
  const paths: Path[] = [];
  function note(object: Fields, place: Place): Fields {
    const { path } = place;
    const likely = likelyCases(object, place);
    for (const name of Object.keys(object)) {
      if (paths.length === MOST_NAMED || (path.length === 0 && name === CLIENT_FIELD)) continue;
      if (isLost(name, likely, path)) paths.push([...path, name]);
    }
    return object;
  }
  mapObjects(schema, input, { before: note });
  const message = 'this action has no such argument, so it was not run';
  if (paths.length > 0) throw invalidFields(paths.map((path) => ({ message, path })));
}

/** Throws -32004 if the input has a field that its schema would ignore. */
export function refuseIgnoredFields(schema: JsonSchema, input: unknown): void {
  const listsNoFields = isRecord(schema.properties) && Object.keys(schema.properties).length === 0;
  const isIgnoredAtRoot = (object: JsonSchema, name: string): boolean =>
    listsNoFields && fieldSchema(object, name) === undefined && !requires(object, name);
  refuseFields(schema, input, (name, likely, path) =>
    likely.every((one) => ignores(one, name) || (path.length === 0 && isIgnoredAtRoot(one, name))),
  );
}

/**
 * The same, for a field that the validator has dropped. Only its output shows which member of a
 * union it took.
 */
export function refuseDroppedFields(schema: JsonSchema, given: unknown, parsed: unknown): void {
  refuseFields(schema, given, (name, likely, path) => {
    if (!likely.some((one) => isUnlisted(one, name))) return false;
    const kept = path.reduce((parent, key) => (Object(parent) as Fields)[key], parsed);
    return isRecord(kept) && !(name in kept);
  });
}
