import type { JsonSchema } from '../../protocol/shapes.js';
import type { Path } from '../../tools/input/issues.js';
import { readString } from '../../tools/input/read-string.js';
import { listOf, recordOf } from '../schema-parts.js';
import { anyAdmits, choicesOf, type Expect, type Expectation } from './expectation.js';

/** The cases of a union that an object's tags and fields leave open, or all if none. */
export function likelyCases(
  fields: ReadonlyMap<string, unknown>,
  cases: Expectation,
  path: Path,
  expect: Expect,
): Expectation {
  if (cases.length === 1) return cases;
  const fitsTags = (object: JsonSchema): boolean =>
    Object.entries(recordOf(object.properties)).every(([name, field]) => {
      const [tag, expected] = [fields.get(name), expect(field)];
      if (tag === undefined || tag === null || !expected.every(choicesOf)) return true;
      const read = typeof tag === 'string' ? readString(tag, expected, [...path, name]) : tag;
      return anyAdmits(expected, read);
    });
  const hasRequired = (object: JsonSchema): boolean =>
    listOf(object.required).every((name) => fields.has(name as string));
  return [fitsTags, hasRequired].reduce((open, test) => {
    const passing = open.filter(test);
    return passing.length > 0 ? passing : open;
  }, cases);
}
