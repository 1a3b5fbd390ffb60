import { identity } from 'rxjs';
import { isRecord, jsonOf, listOf, recordOf } from '../../protocol/json-values.js';
import type { JsonSchema } from '../../protocol/shapes.js';
import type { Path } from '../issues.js';
import {
  admits,
  anyAdmits,
  choicesOf,
  expectationsIn,
  fieldSchema,
  itemSchema,
  type Expect,
  type Expectation,
} from './expectation.js';

export type Fields = Readonly<Record<string, unknown>>;

/** Where an object stands in a value. */
export interface Place {
  /** The schemas that it may have there. */
  readonly cases: Expectation;
  /** Changes as the walk goes on, so copy it to keep it. */
  readonly path: Path;
  readonly expect: Expect;
}

/** Gives the object itself, or a changed copy. */
type Replace = (object: Fields, place: Place) => Fields;

interface Walk {
  readonly before?: Replace;
  readonly after?: Replace;
  /** Hears of each object or list that stands where the schema allows none. */
  readonly onMisfit?: (path: Path) => void;
  /** What the value is to be, if it is a part and not the whole. */
  readonly expected?: Expectation | undefined;
}

/** The cases of a union that an object's tags and fields leave open, or all if none. */
export function likelyCases(
  object: Fields,
  { cases, expect }: Place,
  readTag: (tag: unknown, expected: Expectation, name: string) => unknown = identity,
): Expectation {
  if (cases.length === 1) return cases;
  const fitsTags = ({ properties }: JsonSchema): boolean =>
    Object.entries(recordOf(properties)).every(([name, field]) => {
      const [tag, expected] = [Object.hasOwn(object, name) ? object[name] : null, expect(field)];
      if (tag === undefined || tag === null || !expected.every(choicesOf)) return true;
      return anyAdmits(expected, readTag(tag, expected, name));
    });
  const hasRequired = ({ required }: JsonSchema): boolean =>
    listOf(required).every((name) => Object.hasOwn(object, name as string));
  return [fitsTags, hasRequired].reduce((open, test) => {
    const passing = open.filter(test);
    return passing.length > 0 ? passing : open;
  }, cases);
}

/** The members of a recursive union lead to the same cases, which would double at each level. */
export const casesFor = (value: unknown, expected: Expectation): Expectation =>
  (expected.length > 1 ? [...new Set(expected)] : expected).filter((one) => admits(one, value));

/**
 * Replaces each object in a JSON value that the schema describes, `before` or `after` the objects
 * inside it. Only what changes is copied.
 */
export function mapObjects(
  schema: JsonSchema,
  root: unknown,
  { before = identity, after = identity, onMisfit, expected: start }: Walk,
): unknown {
  const expect = expectationsIn(schema);
  const path: Path = [];

  function visit(original: unknown, expected: Expectation, isDescribed = true): unknown {
    const value = jsonOf(original);
    if (typeof value !== 'object' || value === null) return original;
    const cases = casesFor(value, expected);
    if (cases.length === 0) {
      if (isDescribed && expected.length > 0) onMisfit?.(path);
      return original;
    }
    const mapped = isRecord(value)
      ? visitObject(value, { cases, path, expect })
      : visitParts(value, (index) => cases.map((array) => itemSchema(array, index as number)));
    return mapped === value ? original : mapped;
  }

  function visitObject(given: Fields, place: Place): Fields {
    const object = before(given, place);
    const likely = likelyCases(object, place);
    const schemasOf = (name: string | number): unknown[] =>
      likely.map((one) => fieldSchema(one, name as string));
    return after(visitParts(object, schemasOf) as Fields, place);
  }

  function visitParts(parts: object, schemasOf: (key: string | number) => unknown[]): object {
    let copy: Record<string, unknown> | undefined;
    for (const key of Array.isArray(parts) ? parts.keys() : Object.keys(parts)) {
      const part = (parts as Fields)[key];
      if (typeof part !== 'object' || part === null) continue;
      const all = schemasOf(key);
      const schemas = all.filter((described) => described !== undefined);
      path.push(key);
      const mapped = visit(part, schemas.flatMap(expect), schemas.length === all.length);
      path.pop();
      if (mapped === part) continue;
      copy ??= (Array.isArray(parts) ? parts.slice() : { ...parts }) as Record<string, unknown>;
      copy[key] = mapped;
    }
    return copy ?? parts;
  }

  return visit(root, start ?? expect(schema));
}
