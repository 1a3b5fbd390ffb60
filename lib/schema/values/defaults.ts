import { recordOf } from '../../protocol/json-values.js';
import type { JsonSchema } from '../../protocol/shapes.js';
import { anyAdmits, declares, fieldSchema, type Expectation } from './expectation.js';
import { likelyCases, mapObjects, type Fields, type Place } from './map-objects.js';

/** As JSON, if the schemas agree on one, and it is of the field's kind. */
function defaultOf(expected: Expectation): string | undefined {
  const defaults = new Set(
    expected
      .filter((one) => one.default !== undefined && anyAdmits(expected, one.default))
      .map((one) => JSON.stringify(one.default)),
  );
  return defaults.size === 1 ? [...defaults][0] : undefined;
}

function filledIn(object: Fields, place: Place): Fields {
  const likely = likelyCases(object, place);
  const defaultIn = (one: JsonSchema, name: string): string | undefined =>
    declares(one, name) ? defaultOf(place.expect(fieldSchema(one, name))) : undefined;
  const missing = Object.keys(recordOf(likely[0]!.properties)).flatMap((name) => {
    const json = Object.hasOwn(object, name) ? undefined : defaultIn(likely[0]!, name);
    const isAgreed = json !== undefined && likely.every((one) => defaultIn(one, name) === json);
    return isAgreed ? [[name, JSON.parse(json)] as const] : [];
  });
  return missing.length > 0 ? { ...object, ...Object.fromEntries(missing) } : object;
}

/** A value with the schema's `default` in each field that was left out, at any depth. */
export const withDefaults = (schema: JsonSchema, value: unknown): unknown =>
  mapObjects(schema, value, { after: filledIn });
