import { isRecord, listOf, recordOf } from '../../protocol/json-values.js';
import type { JsonSchema } from '../../protocol/shapes.js';
import { allParts } from '../../schema/schema-parts.js';

const ESCAPE_OR_CLASS = /\\.|\[(?:\\.|[^\\\]])*\]?/gs;

const looksAround = (pattern: unknown): boolean =>
  typeof pattern === 'string' && /\(\?<?[=!]/.test(pattern.replace(ESCAPE_OR_CLASS, '_'));

const keysLookAround = ({ patternProperties }: JsonSchema): boolean =>
  Object.keys(recordOf(patternProperties)).some(looksAround);

const holdsLookaround = (schema: unknown): boolean =>
  isRecord(schema) &&
  allParts(schema).some((part) => looksAround(part.pattern) || keysLookAround(part));

/**
 * One level of a schema, without the patterns that models' APIs cannot compile. It may only become
 * looser, so a rule that would turn stricter without its pattern goes too.
 */
export function withoutLookarounds(original: JsonSchema): JsonSchema {
  const schema = { ...original };
  const drop = (...keywords: string[]): void =>
    keywords.forEach((keyword) => delete schema[keyword]);

  if (looksAround(schema.pattern)) drop('pattern');
  if (keysLookAround(schema)) drop('patternProperties', 'additionalProperties');
  if (holdsLookaround(schema.not)) drop('not');
  if (holdsLookaround(schema.if)) drop('if', 'then', 'else');
  if (listOf(schema.oneOf).some(holdsLookaround)) {
    schema.anyOf ??= schema.oneOf;
    drop('oneOf');
  }
  return schema;
}
