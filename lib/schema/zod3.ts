import type { StandardJSONSchemaV1, StandardSchemaV1 } from '@standard-schema/spec';
import { ignoreOverride, zodToJsonSchema, type Options } from 'zod-to-json-schema';
import type { JsonSchema } from '../protocol/shapes.js';
import { ignoreRejection } from '../util/ignore-rejection.js';
import type { Side } from './json-schema.js';
import { DATE_TIME, INTEGER_TEXT, NON_JSON } from './non-json.js';
import { isZod4 } from './validate.js';

type Zod3Schema = Parameters<typeof zodToJsonSchema>[0];

const NON_JSON_TYPES: Record<string, string> = {
  ZodDate: 'date',
  ZodBigInt: 'bigint',
  ZodMap: 'map',
  ZodSet: 'set',
  ZodSymbol: 'symbol',
  ZodFunction: 'function',
  ZodNaN: 'nan',
};

const contained = new WeakSet<object>();

/** Lets a zod 3 schema (3.24 or later) describe itself as JSON Schema, so that it works wherever a zod 4 schema does. */
export function fromZod3<Input, Output>(
  schema: StandardSchemaV1<Input, Output>,
): StandardSchemaV1<Input, Output> & StandardJSONSchemaV1<Input, Output> {
  if (isZod4(schema))
    throw new TypeError('fromZod3() was given a zod 4 schema: use that schema as it is');
  if (!('_def' in schema && '~standard' in schema))
    throw new TypeError('fromZod3() needs a schema of zod 3.24 or later');
  containEffects(schema);
  const jsonSchema = {
    input: () => convert(schema, 'input'),
    output: () => convert(schema, 'output'),
  };
  return { '~standard': { ...schema['~standard'], jsonSchema } };
}

/**
 * Zod 3 learns that a refinement or transform is async by running it and abandoning its promise, whose rejection
 * would end the process. The converter serves here only to walk the schema.
 */
function containEffects(schema: object): void {
  const override = ({ effect }: Definition): typeof ignoreOverride => {
    const key = effect?.refinement ? 'refinement' : 'transform';
    const run = effect?.[key];
    if (run && !contained.has(effect)) {
      contained.add(effect);
      effect[key] = (...args) => ignoreRejection(run(...args));
    }
    return ignoreOverride;
  };
  zodToJsonSchema(schema as Zod3Schema, { pipeStrategy: 'all', override });
}

function convert(schema: object, side: Side): JsonSchema {
  const options: Partial<Options> = {
    pipeStrategy: side,
    effectStrategy: 'input',
    // A plain object strips unknown keys from an input; it does not refuse them.
    removeAdditionalStrategy: side === 'input' ? 'strict' : 'passthrough',
    allowedAdditionalProperties: undefined,
    // 'none' would publish a recursive part as "anything". The references that are not recursive are inlined later.
    $refStrategy: 'root',
    override: (definition) => describeNonJson(definition, side) ?? ignoreOverride,
  };
  return zodToJsonSchema(schema as Zod3Schema, options);
}

interface Definition {
  typeName?: string;
  description?: string;
  coerce?: boolean;
  effect?: { type: string } & Partial<
    Record<'refinement' | 'transform', (...args: unknown[]) => unknown>
  >;
  schema?: { _def: Definition };
}

function describeNonJson(
  { typeName = '', description, coerce, effect, schema }: Definition,
  side: Side,
): JsonSchema | undefined {
  const described = description === undefined ? {} : { description };
  // What a transform gives is unknown; what a preprocessor takes is up to it.
  if (effect?.type === 'transform' && side === 'output') return described;
  if (effect?.type === 'preprocess' && schema)
    return describeNonJson({ ...schema._def, ...described, coerce: true }, side);
  const type = NON_JSON_TYPES[typeName];
  if (!type) return undefined;
  if (type === 'date' && (coerce || side === 'output')) return { ...DATE_TIME, ...described };
  if (!coerce || side === 'output') return { [NON_JSON]: type };
  return type === 'bigint' ? { ...INTEGER_TEXT, ...described } : described;
}
