import type { StandardJSONSchemaV1, StandardSchemaV1 } from '@standard-schema/spec';
import { ignoreOverride, zodToJsonSchema, type Options } from 'zod-to-json-schema';
import type { JsonSchema } from '../../protocol/shapes.js';
import { afterPreprocessing, describeNonJson, type Side } from '../non-json.js';
import { copyOfZod3, isZod3, isZod4, partOfZod3 } from './zod-internals.js';

type Zod3Schema = Parameters<typeof zodToJsonSchema>[0];

/**
 * Lets a zod 3 schema (3.24 or later) describe itself as JSON Schema, so that it works wherever a
 * zod 4 schema does.
 *
 * ```ts
 * action({ name: 'add', input: fromZod3(z.object({ text: z.string() })), handler: add });
 * ```
 */
export function fromZod3<Input, Output>(
  schema: StandardSchemaV1<Input, Output>,
): StandardSchemaV1<Input, Output> & StandardJSONSchemaV1<Input, Output> {
  if (isZod4(schema))
    throw new TypeError('fromZod3() was given a zod 4 schema: use that schema as it is');
  if (!(isZod3(schema) && '~standard' in schema))
    throw new TypeError('fromZod3() needs a schema of zod 3.24 or later');
  const copy = copyOfZod3(schema) as StandardSchemaV1<Input, Output>;
  const jsonSchema = {
    input: () => convert(copy, 'input'),
    output: () => convert(copy, 'output'),
  };
  return { '~standard': { ...copy['~standard'], jsonSchema } };
}

function convert(schema: object, side: Side): JsonSchema {
  const options: Partial<Options> = {
    pipeStrategy: side,
    effectStrategy: 'input',
    applyRegexFlags: true,
    // A plain object strips unknown keys from an input; it does not refuse them.
    removeAdditionalStrategy: side === 'input' ? 'strict' : 'passthrough',
    allowedAdditionalProperties: undefined,
    // 'none' would publish a recursive part as "anything". Other references are inlined later.
    $refStrategy: 'root',
    override: (definition) => correction(definition, side) ?? ignoreOverride,
  };
  return zodToJsonSchema(schema as Zod3Schema, options);
}

/** What to publish for a part that the converter would get wrong. */
function correction(definition: object, side: Side): JsonSchema | undefined {
  const { description, ...part } = partOfZod3(definition);
  const described = description === undefined ? {} : { description };
  // What a transform gives is unknown.
  if (part.type === 'transform' && side === 'output') return described;
  if (part.values?.[0] === null) return { type: 'null', ...described };
  const isPreprocessed = part.preprocesses && side === 'input';
  const schema = describeNonJson(isPreprocessed ? { ...part, coerces: true } : part, side);
  return schema && { ...(isPreprocessed ? afterPreprocessing(schema) : schema), ...described };
}
