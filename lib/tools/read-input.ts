import { isRecord } from '../protocol/json-values.js';
import type { JsonSchema } from '../protocol/shapes.js';
import { invalidInput, type Path } from '../schema/issues.js';
import { asDraft2020 } from '../schema/plain/draft-2020.js';
import {
  declares,
  expectationsIn,
  expectedOfField,
  ignores,
  itemSchema,
  requires,
  type Expect,
  type Expectation,
} from '../schema/values/expectation.js';
import { CLIENT_FIELD, respelled } from '../schema/values/field-spelling.js';
import { casesFor, likelyCases, type Fields } from '../schema/values/map-objects.js';
import { readString, standsForNothing } from '../schema/values/read-string.js';
import { memoize } from '../util/memoize.js';
import { fieldNamesOf, namesField, publishedPath, type FieldNames } from './listing/field-names.js';

interface Reading {
  readonly root: Expectation;
  readonly expect: Expect;
  readonly names: FieldNames;
  readonly ignored: string[];
}

/**
 * A model's arguments as the app's input: under the app's own field names, and repaired where that
 * loses nothing and has one reading. The rest is left for the app's validator to refuse.
 * `ignored` has the paths of the arguments that the schema does not know.
 */
export function readInput(
  inputSchema: JsonSchema,
  args: unknown,
): { input: unknown; ignored: string[] } {
  const reading = startReading(inputSchema);
  const input = readValue(args ?? {}, reading.root, [], reading);
  return { input, ignored: reading.ignored };
}

/** One typed string as the value of the field at `path`. It stays a string unless it cannot. */
export function readField(
  inputSchema: JsonSchema,
  path: readonly string[],
  typed: string,
): unknown {
  const reading = startReading(inputSchema);
  const expected = path.reduce(
    (parents, name) => expectedOfField(parents, name, reading.expect),
    reading.root,
  );
  return readValue(typed, expected, [...path], reading);
}

const preparedFor = memoize((inputSchema: JsonSchema) => {
  const schema = asDraft2020(inputSchema);
  const expect = expectationsIn(schema);
  return { root: expect(schema), expect, names: fieldNamesOf(inputSchema) };
});

function startReading(inputSchema: JsonSchema): Reading {
  const { root, expect, names } = preparedFor(inputSchema);
  return { root, expect, names, ignored: [] };
}

function readValue(given: unknown, expected: Expectation, path: Path, reading: Reading): unknown {
  const value = typeof given === 'string' ? readString(given, expected, path) : given;
  if (typeof value !== 'object' || value === null) return value;
  const fitting = casesFor(value, expected);
  if (fitting.length === 0) return value;
  if (isRecord(value)) return readObject(value, fitting, path, reading);
  return (value as unknown[]).map((item, index) => {
    const items = fitting.flatMap((array) => reading.expect(itemSchema(array, index)));
    return readValue(item, items, [...path, index], reading);
  });
}

function readObject(given: object, cases: Expectation, path: Path, reading: Reading): object {
  const place = { cases, path, expect: reading.expect };
  const named = respelled(underOriginalNames(given, cases, path, reading), place);
  const likely = likelyCases(named, place, (tag, expected, name) =>
    typeof tag === 'string' ? readString(tag, expected, [...path, name]) : tag,
  );
  // A spread keeps a field named `__proto__` as a field, and so do the assignments to it below.
  const fields = { ...named };
  for (const name of Object.keys(fields)) {
    const value = fields[name];
    const expected = expectedOfField(likely, name, reading.expect);
    const isClientField = path.length === 0 && name === CLIENT_FIELD;
    const owners = likely.filter((object) => declares(object, name));
    const isLeftOut =
      owners.length > 0
        ? standsForNothing(value, expected) && !owners.every((object) => requires(object, name))
        : isClientField;
    if (isLeftOut) delete fields[name];
    else if (likely.every((object) => ignores(object, name)))
      reading.ignored.push(shown([...path, name], reading));
    else fields[name] = readValue(value, expected, [...path, name], reading);
  }
  return fields;
}

function underOriginalNames(
  given: object,
  cases: Expectation,
  path: Path,
  { names }: Reading,
): Fields {
  if (names.original.size === 0) return given as Fields;
  const fields = new Map<string, unknown>();
  for (const [key, value] of Object.entries(given)) {
    const original = names.original.get(key) ?? key;
    const name = cases.some((object) => namesField(object, original)) ? original : key;
    if (fields.has(name)) throw invalidInput([...path, name], `given twice, once as ${name}`);
    fields.set(name, value);
  }
  return Object.fromEntries(fields);
}

const shown = (path: Path, { names }: Reading): string => publishedPath(path, names).join('.');
