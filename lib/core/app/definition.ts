import type { StandardSchemaV1 } from '@standard-schema/spec';
import { ensure } from '../../protocol/errors.js';
import { messageOf } from '../../protocol/message-of.js';
import type { JsonSchema } from '../../protocol/shapes.js';
import { toJsonSchema } from '../../schema/json-schema.js';
import { toInputSchema, toValidator } from '../../schema/plain/plain-schema.js';

/** A validator, or a plain JSON Schema. */
export type InputDefinition =
  | StandardSchemaV1
  | JsonSchema
  | { readonly type?: unknown; readonly properties?: unknown }
  | undefined;

export type InputOf<Input> = Input extends StandardSchemaV1
  ? StandardSchemaV1.InferOutput<Input>
  : Record<string, unknown>;

/** Reads a part of a definition. Whatever is wrong with it is said to be wrong there. */
export function readPart<T>(label: string, part: string, read: () => T): T {
  try {
    return read();
  } catch (cause) {
    throw new TypeError(`${label}, ${part}: ${messageOf(cause)}`, { cause });
  }
}

const asPlainJson = (schema: JsonSchema | undefined): JsonSchema | undefined =>
  schema && (JSON.parse(JSON.stringify(schema)) as JsonSchema);

export const readInputDefinition = (
  label: string,
  definition: InputDefinition,
): { input?: StandardSchemaV1; inputSchema?: JsonSchema } =>
  readPart(label, 'input', () => {
    const input = definition && toValidator(definition);
    return { input, inputSchema: input && asPlainJson(toInputSchema(input)) };
  });

export const readOutput = (label: string, output?: StandardSchemaV1): JsonSchema | undefined =>
  readPart(label, 'output', () => output && asPlainJson(toJsonSchema(output, 'output')));

export function ensureName(label: string, name: unknown): void {
  ensure(
    typeof name === 'string' && /^[\w-]+$/.test(name),
    label,
    'name must match ^[A-Za-z0-9_-]+$',
  );
}

/** `allow: false` would otherwise mean no restriction at all. */
export function ensureOptionalFunctions(label: string, options: Record<string, unknown>): void {
  for (const [name, value] of Object.entries(options))
    ensure(value === undefined || typeof value === 'function', label, `${name} must be a function`);
}

/** Vue's `reactive` leaves such an object alone. Its Proxy around a validator would break that. */
export const defined = <const T extends object>(definition: T): T =>
  Object.preventExtensions(definition);
