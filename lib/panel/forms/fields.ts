import { isRecord } from '../../protocol/json-values.js';
import type { JsonSchema } from '../../protocol/shapes.js';
import { choicesOf, typeOf } from '../../schema/forms/choices.js';
import { branchesOf, resolvePointer } from '../../schema/subschemas.js';

export interface Choice {
  readonly label: string;
  readonly value: unknown;
}

/** One control of a form. */
export interface Field {
  readonly name: string;
  readonly kind: 'text' | 'number' | 'integer' | 'checkbox' | 'choice' | 'choices' | 'json';
  readonly label: string;
  readonly description?: string | undefined;
  /** What a text must be, such as `date` or `email`. */
  readonly format?: string | undefined;
  readonly isRequired: boolean;
  readonly isNullable: boolean;
  readonly choices: readonly Choice[];
  readonly initial?: unknown;
}

const YES_OR_NO: Choice[] = [true, false].map((value) => ({ label: String(value), value }));

/** The one field of a schema that does not name its properties, such as a record's. */
export const WHOLE_VALUE: Field = {
  name: '',
  kind: 'json',
  label: 'Input',
  isRequired: false,
  isNullable: false,
  choices: [],
};

/** A field for each property. What has no control of its own is typed as JSON. */
export function fieldsOf(root: JsonSchema): Field[] {
  const properties = Object.entries(isRecord(root.properties) ? root.properties : {});
  const takesUnnamed = root.additionalProperties || root.patternProperties || root.allOf;
  if (branchesOf(root) || (properties.length === 0 && takesUnnamed)) return [WHOLE_VALUE];
  const required = [root.required].flat();
  return properties.map(([name, property]) => {
    const schema = followReference(property, root);
    const all = alternativesOf(schema, root);
    const present = all.filter((alternative) => typeOf(alternative) !== 'null');
    const isRequired = required.includes(name);
    const isNullable = present.length < all.length;
    const isAlwaysSet = (isRequired && !isNullable) || typeof schema.default === 'boolean';
    return {
      name,
      label: textOf(schema.title) ?? name,
      description: textOf(schema.description),
      isRequired,
      isNullable,
      initial: schema.default,
      choices: [],
      ...controlFor(present, isAlwaysSet, root),
    };
  });
}

function controlFor(
  alternatives: JsonSchema[],
  isAlwaysSet: boolean,
  root: JsonSchema,
): Pick<Field, 'kind'> & Partial<Field> {
  const choices = choicesAmong(alternatives);
  if (choices) return { kind: 'choice', choices };
  const { type, format, items, prefixItems } = (alternatives.length === 1 && alternatives[0]) || {};
  if (type === 'string') return { kind: 'text', format: textOf(format) };
  if (type === 'number' || type === 'integer') return { kind: type };
  // A checkbox cannot be left unset.
  if (type === 'boolean')
    return isAlwaysSet ? { kind: 'checkbox' } : { kind: 'choice', choices: YES_OR_NO };
  const several = !prefixItems && choicesAmong(alternativesOf(followReference(items, root), root));
  return several ? { kind: 'choices', choices: several } : { kind: 'json' };
}

const alternativesOf = (schema: JsonSchema, root: JsonSchema): JsonSchema[] =>
  choicesOf(schema).flatMap((alternative) => choicesOf(followReference(alternative, root)));

/** Follows one reference only, so a recursive schema cannot lead it in a circle. */
function followReference(schema: unknown, root: JsonSchema): JsonSchema {
  const { $ref, ...own } = isRecord(schema) ? schema : {};
  if (typeof $ref !== 'string') return own;
  const target = resolvePointer(root, $ref);
  return { ...(isRecord(target) && target), ...own };
}

function choicesAmong(alternatives: JsonSchema[]): Choice[] | undefined {
  if (alternatives.length === 0 || !alternatives.every((one) => 'const' in one)) return undefined;
  return alternatives.map(({ const: value, title }) => ({
    label: textOf(title) ?? textOf(value) ?? JSON.stringify(value),
    value,
  }));
}

const textOf = (value: unknown): string | undefined =>
  typeof value === 'string' && value ? value : undefined;
