import { isRecord } from '../../protocol/json-values.js';
import type { JsonSchema } from '../../protocol/shapes.js';
import { branchesOf } from '../subschemas.js';

/** One value of a single or multiple choice, and what the user reads for it. */
export interface Option {
  value: string;
  title: string;
}

/** The options of a field that `toRenderableForm` made, if it is a single or multiple choice. */
export function optionsOf(field: JsonSchema): Option[] | undefined {
  const list = isRecord(field.items) ? field.items : field;
  return (
    (list.enum as string[] | undefined)?.map((value) => ({ value, title: value })) ??
    branchesOf(list)?.map(({ const: value, title }) => ({ value, title }) as Option)
  );
}

/**
 * The alternatives that a field allows, each with one type and one constant at most. They inherit
 * the field's rules, but not its label.
 */
export function choicesOf(field: JsonSchema): JsonSchema[] {
  const { anyOf, oneOf, enum: values, enumNames, title, description, ...common } = field;
  const titles: unknown[] = Array.isArray(enumNames) ? enumNames : [];
  const alternatives = Array.isArray(values)
    ? values.map((value: unknown, at) => ({ const: value, type: undefined, title: titles[at] }))
    : (branchesOf(field) ??
      (Array.isArray(field.type)
        ? (field.type.length > 0 ? field.type : [undefined]).map((type: unknown) => ({ type }))
        : undefined));
  return (
    alternatives?.flatMap((alternative) => choicesOf({ ...common, ...alternative })) ?? [field]
  );
}

export function typeOf(choice: JsonSchema): unknown {
  if (choice.$ref) return 'object';
  if (choice.const === null) return 'null';
  return choice.type ?? (choice.const === undefined ? 'string' : typeof choice.const);
}
