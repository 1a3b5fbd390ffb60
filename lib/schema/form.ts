import { assertForm, invalidForm } from '../protocol/form-rules.js';
import { isRecord, withoutUndefined } from '../protocol/json-values.js';
import type { JsonSchema } from '../protocol/shapes.js';
import { branchesOf, mapValues } from './subschemas.js';

const FORMATS: unknown[] = ['email', 'uri', 'date', 'date-time'];

export interface Form {
  schema: JsonSchema;
  /** Gives `null` to each nullable field that the user left out. */
  complete(answer: unknown): unknown;
}

/** Rewrites an object schema into the narrow kind of form that MCP clients render. */
export function toRenderableForm(original: unknown): Form {
  if (!isRecord(original) || original.type !== 'object') assertForm(original);
  const nulls: Record<string, null> = {};
  const properties = mapValues(original.properties ?? {}, (property, name) => {
    const field = isRecord(property) ? property : {};
    const choices = choicesOf(field);
    const present = choices.filter((choice) => typeOf(choice) !== 'null');
    if (present.length < choices.length && (field.default ?? null) === null) nulls[name] = null;
    return toField(name, present);
  });
  const required = [original.required ?? []]
    .flat()
    .filter((name) => !Object.hasOwn(nulls, name as string));
  const schema = { type: 'object', properties, required };
  assertForm(schema);
  return { schema, complete: (answer) => (isRecord(answer) ? { ...nulls, ...answer } : answer) };
}

/** The alternatives that a field allows, each with one type and one constant at most. */
function choicesOf(field: JsonSchema): JsonSchema[] {
  const { anyOf, oneOf, enum: values, ...common } = field;
  const alternatives = Array.isArray(values)
    ? values.map((value: unknown) => ({ const: value, type: undefined }))
    : (branchesOf(field) ??
      (Array.isArray(field.type) ? field.type.map((type: unknown) => ({ type })) : undefined));
  return (
    alternatives?.flatMap((alternative) => choicesOf({ ...common, ...alternative })) ?? [field]
  );
}

function typeOf(choice: JsonSchema): unknown {
  if (choice.$ref) return 'object';
  if (choice.const === null) return 'null';
  return choice.type ?? (choice.const === undefined ? 'string' : typeof choice.const);
}

function toField(name: string, choices: JsonSchema[]): JsonSchema {
  const [first] = choices;
  if (!first) throw invalidForm(`property "${name}" allows no value`);
  const type = typeOf(first);
  const ofType = choices.filter((choice) => typeOf(choice) === type);
  const values = ofType.every((choice) => 'const' in choice)
    ? ofType.map((choice) => choice.const)
    : undefined;
  // Clients drop an enum of numbers, so the user reads it instead.
  const numbers = values && typeof values[0] === 'number' && `One of: ${values.join(', ')}.`;
  const bound = (exclusive: unknown, step: number): unknown =>
    typeof exclusive === 'number' && type === 'integer' ? exclusive + step : exclusive;
  return withoutUndefined({
    type,
    title: first.title,
    description: [first.description, numbers].filter(Boolean).join(' ') || undefined,
    default: first.default ?? undefined,
    enum: type === 'string' ? values : undefined,
    format: FORMATS.includes(first.format) ? first.format : undefined,
    minLength: first.minLength,
    maxLength: first.maxLength,
    minimum: bound(first.exclusiveMinimum, 1) ?? first.minimum,
    maximum: bound(first.exclusiveMaximum, -1) ?? first.maximum,
  });
}
