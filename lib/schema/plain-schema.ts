import type { StandardJSONSchemaV1, StandardSchemaV1 } from '@standard-schema/spec';
import { isRecord } from '../protocol/json-values.js';
import type { JsonSchema } from '../protocol/shapes.js';
import { compileJsonSchema } from './check-json.js';
import { notAValidator, PLAIN_VENDOR, toJsonSchema } from './json-schema.js';
import { withObjectRoot } from './object-root.js';

/** Without one of these, an object is likelier a map of fields than a schema that allows anything. */
const TELLING_KEYWORDS = /^(type|properties|\$ref|\$schema|(all|any|one)Of|enum|const)$/;

const isValidator = (value: unknown): value is StandardSchemaV1 =>
  !!(value as Partial<StandardSchemaV1> | undefined)?.['~standard'];

/** A Standard Schema as it is, or a validator that enforces a plain JSON Schema. */
export function toValidator(schema: StandardSchemaV1 | JsonSchema): StandardSchemaV1 {
  if (isValidator(schema)) return schema;
  if (!isRecord(schema) || !Object.keys(schema).some((key) => TELLING_KEYWORDS.test(key)))
    throw notAValidator();
  const text = JSON.stringify(schema, function (this: JsonSchema, key, value: unknown) {
    if (isValidator(this[key]) || typeof value === 'function') throw notAValidator();
    return value;
  });
  const describe = (): JsonSchema => JSON.parse(text) as JsonSchema;
  const issuesOf = compileJsonSchema(schema);
  const standard: StandardSchemaV1.Props & StandardJSONSchemaV1.Props = {
    version: 1,
    vendor: PLAIN_VENDOR,
    validate(value) {
      const issues = issuesOf(value);
      return issues.length > 0 ? { issues } : { value };
    },
    jsonSchema: { input: describe, output: describe },
  };
  return { '~standard': standard };
}

/** What an action publishes for its input, or undefined if the validator cannot describe itself. */
export function toInputSchema(validator: StandardSchemaV1): JsonSchema | undefined {
  const schema = toJsonSchema(validator, 'input');
  const isReady = validator['~standard'].vendor === PLAIN_VENDOR && schema?.type === 'object';
  return isReady ? schema : schema && withObjectRoot(schema);
}
