import { recordOf } from '../../protocol/json-values.js';
import type { JsonSchema } from '../../protocol/shapes.js';
import { memoize } from '../../util/memoize.js';
import { anyAdmits, declares, fieldSchema, type Expectation } from './expectation.js';
import { likelyCases, mapObjects, type Fields, type Place } from './map-objects.js';
import { readString } from './read-string.js';

/** As JSON, if the schemas agree on one, and it is of the field's kind or a text that spells one. */
const defaultOf = memoize((expected: Expectation): string | undefined => {
  const defaults = new Set(
    expected
      .map(({ default: given }) =>
        typeof given === 'string' ? readString(given, expected, []) : given,
      )
      .filter((value) => value !== undefined && anyAdmits(expected, value))
      .map((value) => JSON.stringify(value)),
  );
  return defaults.size === 1 ? [...defaults][0] : undefined;
});

/** `within` has the JSON of the fields whose defaults the value is part of, so a recursive one ends. */
function filledIn(
  schema: JsonSchema,
  value: unknown,
  within: string[],
  expected?: Expectation,
): unknown {
  function fill(object: Fields, place: Place): Fields {
    const likely = likelyCases(object, place);
    const defaultIn = (one: JsonSchema, name: string): string | undefined =>
      declares(one, name) ? defaultOf(place.expect(fieldSchema(one, name))) : undefined;
    const missing = Object.keys(recordOf(likely[0]!.properties)).flatMap((name) => {
      const json = Object.hasOwn(object, name) ? undefined : defaultIn(likely[0]!, name);
      if (json === undefined || !likely.every((one) => defaultIn(one, name) === json)) return [];
      const given: unknown = JSON.parse(json);
      if (typeof given !== 'object') return [[name, given] as const];
      const field = fieldSchema(likely[0]!, name);
      const fieldJson = JSON.stringify(field);
      if (within.includes(fieldJson)) return [];
      return [
        [name, filledIn(schema, given, [...within, fieldJson], place.expect(field))] as const,
      ];
    });
    return missing.length > 0 ? { ...object, ...Object.fromEntries(missing) } : object;
  }
  return mapObjects(schema, value, { after: fill, expected });
}

/** A value with the schema's `default` in each field that was left out, at any depth. */
export const withDefaults = (schema: JsonSchema, value: unknown): unknown =>
  filledIn(schema, value, []);
