import type { StandardJSONSchemaV1, StandardSchemaV1 } from '@standard-schema/spec';
import { isRecord } from '../../protocol/json-values.js';
import type { JsonSchema } from '../../protocol/shapes.js';
import { isPlain, notAValidator, PLAIN_VENDOR, toJsonSchema } from '../json-schema.js';
import { withObjectRoot } from '../object-root.js';
import { withinSizeLimit } from '../schema-size.js';
import { withDefaults } from '../values/defaults.js';
import { expectationsIn } from '../values/expectation.js';
import { compileJsonSchema } from './check-json.js';
import { toDraft2020 } from './draft-2020.js';

/** With none of these, an object is likelier a map of fields than a schema that allows anything. */
const TELLING_KEYWORDS = /^(type|properties|\$ref|\$schema|(all|any|one)Of|enum|const)$/;

const isValidator = (value: unknown): value is StandardSchemaV1 => '~standard' in Object(value);

function holdsCode(value: unknown, seen: Set<unknown>): boolean {
  if (isValidator(value) || typeof value === 'function') return true;
  if (typeof value !== 'object' || value === null || seen.has(value)) return false;
  seen.add(value);
  return Object.values(value).some((part) => holdsCode(part, seen));
}

/** A Standard Schema as it is, or a validator that enforces a plain JSON Schema. */
export function toValidator(schema: StandardSchemaV1 | JsonSchema): StandardSchemaV1 {
  if (isValidator(schema)) return schema;
  if (!isRecord(schema) || !Object.keys(schema).some((key) => TELLING_KEYWORDS.test(key)))
    throw notAValidator();
  if (holdsCode(schema, new Set())) throw notAValidator();
  const enforced = withinSizeLimit(toDraft2020(withinSizeLimit(schema)));
  const describe = (): JsonSchema => JSON.parse(JSON.stringify(enforced)) as JsonSchema;
  const issuesOf = compileJsonSchema(enforced);
  const standard: StandardSchemaV1.Props & StandardJSONSchemaV1.Props = {
    version: 1,
    vendor: PLAIN_VENDOR,
    validate(value) {
      const issues = issuesOf(value);
      return issues.length > 0 ? { issues } : { value: withDefaults(enforced, value) };
    },
    jsonSchema: { input: describe, output: describe },
  };
  return { '~standard': standard };
}

/** What an action publishes for its input, or undefined if the validator cannot describe itself. */
export function toInputSchema(validator: StandardSchemaV1): JsonSchema | undefined {
  const schema = toJsonSchema(validator, 'input');
  if (!schema || !isPlain(validator)) return schema && withObjectRoot(schema);
  // Only its cases are tried here. The schema itself keeps every rule that it has.
  if (schema.type !== 'object')
    expectationsIn(schema)(schema).forEach((one) => withObjectRoot(one));
  return schema.type === 'object' ? schema : { type: 'object', properties: {}, ...schema };
}
