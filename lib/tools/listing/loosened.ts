import { isRecord, listOf, recordOf } from '../../protocol/json-values.js';
import type { JsonSchema } from '../../protocol/shapes.js';
import { withArrayItems } from '../../schema/json-schema.js';
import { mapSubschemas, resolvePointer, subschemasOf } from '../../schema/subschemas.js';
import {
  admits,
  declares,
  expectationsIn,
  fieldSchema,
  requires,
} from '../../schema/values/expectation.js';

const ESCAPE_OR_CLASS = /\\.|\[(?:\\.|[^\\\]])*\]?/gs;

function takesUnicodeFlag(pattern: string): boolean {
  try {
    return new RegExp(pattern, 'u').unicode;
  } catch {
    return false;
  }
}

/** Models' APIs compile patterns with engines that have no lookarounds, back references or `\p{…}`. */
function isUnportable(pattern: unknown): boolean {
  if (typeof pattern !== 'string') return false;
  const escapes = pattern.match(/\\./gs) ?? [];
  return (
    !takesUnicodeFlag(pattern) ||
    escapes.some((escape) => /[pPk1-9]/.test(escape)) ||
    /\(\?<?[=!]/.test(pattern.replace(ESCAPE_OR_CLASS, '_'))
  );
}

const hasUnportableKeys = ({ patternProperties }: JsonSchema): boolean =>
  Object.keys(recordOf(patternProperties)).some(isUnportable);
const hasUnportablePattern = (part: JsonSchema): boolean =>
  isUnportable(part.pattern) || hasUnportableKeys(part);
const asksAboutTheRest = (part: JsonSchema): boolean =>
  'unevaluatedProperties' in part || 'unevaluatedItems' in part;

/**
 * A schema without what models' APIs refuse. It may only become looser, so a rule that would turn
 * stricter for what it has lost goes too. The app still enforces all of them.
 */
export function loosened(root: JsonSchema): JsonSchema {
  // The `unevaluated` keywords depend on every other rule, and on the `items` that an array is
  // given here.
  const loses = (part: JsonSchema): boolean => hasUnportablePattern(part) || asksAboutTheRest(part);

  function losesWithin(schema: unknown): boolean {
    const parts = new Set([schema].filter(isRecord));
    for (const part of parts) {
      if (loses(part)) return true;
      const target = typeof part.$ref === 'string' && resolvePointer(root, part.$ref);
      for (const inner of [...subschemasOf(part), target].filter(isRecord)) parts.add(inner);
    }
    return false;
  }

  function loosen(original: JsonSchema): JsonSchema {
    const { unevaluatedProperties, unevaluatedItems, ...schema } = original;
    const drop = (...keywords: string[]): void =>
      keywords.forEach((keyword) => delete schema[keyword]);
    if (isUnportable(schema.pattern)) drop('pattern');
    if (hasUnportableKeys(schema)) drop('patternProperties', 'additionalProperties');
    if (losesWithin(schema.not)) drop('not');
    if (losesWithin(schema.if)) drop('if', 'then', 'else');
    if (losesWithin(schema.contains)) drop('maxContains');
    if (listOf(schema.oneOf).some(losesWithin)) {
      schema.anyOf ??= schema.oneOf;
      drop('oneOf');
    }
    return mapSubschemas(schema, loosen);
  }

  return withArrayItems(withPlainRoot(loosen(root)));
}

/**
 * The root as one object, since APIs take no union there. It has the fields of all its cases, and
 * requires those that every case does.
 */
function withPlainRoot(root: JsonSchema): JsonSchema {
  const { $ref, allOf, anyOf, oneOf, not, enum: choices, const: constant, ...plain } = root;
  const all = expectationsIn(root)(root);
  const cases = all.filter((one) => admits(one, {}));
  if (cases.length === 0) throw new Error('the root of its input schema must be an object');
  if (!($ref ?? allOf ?? anyOf ?? oneOf)) return { properties: {}, ...plain, type: 'object' };

  function fieldOf(name: string): unknown {
    const isClosed = (one: JsonSchema): boolean =>
      one.additionalProperties === false && !one.patternProperties;
    const kinds = cases.flatMap((one) =>
      declares(one, name) ? [fieldSchema(one, name)] : isClosed(one) ? [] : [{}],
    );
    const distinct = [...new Map(kinds.map((kind) => [JSON.stringify(kind), kind])).values()];
    return distinct.length === 1 ? distinct[0] : { anyOf: distinct };
  }
  const names = new Set(cases.flatMap((one) => Object.keys(recordOf(one.properties))));
  const required = [
    ...new Set([
      ...listOf(plain.required),
      ...listOf(cases[0]!.required).filter((name) =>
        cases.every((one) => requires(one, name as string)),
      ),
    ]),
  ];
  const properties = {
    ...recordOf(plain.properties),
    ...Object.fromEntries([...names].map((name) => [name, fieldOf(name)])),
  };
  return { ...plain, type: 'object', properties, required };
}
