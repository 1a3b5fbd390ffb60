import { assertForm, invalidForm } from '../../protocol/form-rules.js';
import { isRecord, withoutUndefined } from '../../protocol/json-values.js';
import type { JsonSchema } from '../../protocol/shapes.js';
import { asDraft2020 } from '../plain/draft-2020.js';
import { branchesOf, mapValues, resolvePointer } from '../subschemas.js';
import { choicesOf, typeOf } from './choices.js';

export const FORM_FORMATS: unknown[] = ['email', 'uri', 'date', 'date-time'];

export interface Form {
  schema: JsonSchema;
  /** Gives `null` to each nullable field that the user left out. */
  complete(answer: unknown): unknown;
}

const isPresent = (choice: JsonSchema): boolean => typeOf(choice) !== 'null';
const isConstant = (choice: JsonSchema): boolean => 'const' in choice;
const titleOf = (choice: JsonSchema): unknown => choice.title ?? choice.description;

/** Rewrites an object schema into the narrow kind of form that MCP clients render. */
export function toRenderableForm(given: unknown): Form {
  const original = isRecord(given) ? asDraft2020(given) : given;
  if (!isRecord(original) || original.type !== 'object') assertForm(original);
  const nulls: Record<string, null> = {};
  const properties = mapValues(original.properties ?? {}, (property, name) => {
    const field = isRecord(property) ? merged(property, original) : {};
    const choices = choicesOf(field);
    const present = choices.filter(isPresent);
    if (present.length === 0) throw invalidForm(`property "${name}" allows no value`);
    if (present.length < choices.length && (field.default ?? null) === null) nulls[name] = null;
    return toField(labelOf(field), present);
  });
  const required = [original.required ?? []]
    .flat()
    .filter((name) => !Object.hasOwn(nulls, name as string));
  const schema = { type: 'object', properties, required };
  assertForm(schema);
  return { schema, complete: (answer) => (isRecord(answer) ? { ...nulls, ...answer } : answer) };
}

/** Merges schemas well enough to show a field. The validator still enforces every rule. */
function merged({ allOf, ...own }: JsonSchema, root: JsonSchema, depth = 0): JsonSchema {
  // A reference that is still there at this depth leads in a circle, and so to no flat field.
  const target =
    typeof own.$ref === 'string' && depth < 10 ? resolvePointer(root, own.$ref) : undefined;
  if (isRecord(target)) delete own.$ref;
  const parts = [target, allOf].flat().filter(isRecord);
  return Object.assign(
    {},
    ...parts.map((part) => merged(part, root, depth + 1)),
    own,
  ) as JsonSchema;
}

/** A field's own label, or else that of what it wraps, but never that of one choice of several. */
function labelOf(field: JsonSchema): JsonSchema {
  const [first, second] = branchesOf(field)?.filter(isRecord).filter(isPresent) ?? [];
  const inner = first && !(second && choicesOf(first).every(isConstant)) ? labelOf(first) : {};
  return { title: field.title ?? inner.title, description: field.description ?? inner.description };
}

function toField({ title, description }: JsonSchema, choices: JsonSchema[]): JsonSchema {
  const first = choices[0]!;
  const type = typeOf(first);
  const ofType = choices.filter((choice) => typeOf(choice) === type);
  const constants = ofType.every(isConstant) ? ofType : undefined;
  // Clients drop an enum of numbers, so the user reads it instead.
  const numbers = typeof constants?.[0]?.const === 'number' && describeNumbers(constants);
  const bound = (exclusive: unknown, step: number): unknown =>
    typeof exclusive === 'number' && type === 'integer' ? exclusive + step : exclusive;
  return withoutUndefined({
    type,
    title,
    description: [description, numbers].filter(Boolean).join(' ') || undefined,
    default: first.default ?? undefined,
    ...(type === 'string' && constants && listChoices(constants, 'oneOf')),
    ...(type === 'array' && toMultipleChoice(first)),
    format: FORM_FORMATS.includes(first.format) ? first.format : undefined,
    minLength: first.minLength,
    maxLength: first.maxLength,
    minimum: bound(first.exclusiveMinimum, 1) ?? first.minimum,
    maximum: bound(first.exclusiveMaximum, -1) ?? first.maximum,
  });
}

function describeNumbers(choices: JsonSchema[]): string {
  const entries = choices.map((choice) => {
    const title = choices.length > 1 && (titleOf(choice) as string | undefined);
    return String(choice.const) + (title ? ` (${title})` : '');
  });
  return `One of: ${entries.join(', ')}.`;
}

/** MCP wants titled choices under `oneOf` for one pick, and under `anyOf` for several. */
function listChoices(choices: JsonSchema[], keyword: 'oneOf' | 'anyOf'): JsonSchema {
  if (!choices.some(titleOf)) return { type: 'string', enum: choices.map((one) => one.const) };
  return {
    [keyword]: choices.map((one) => ({ const: one.const, title: titleOf(one) ?? one.const })),
  };
}

/** Any other array gets no `items`, and so is refused. */
function toMultipleChoice({ items, prefixItems, minItems, maxItems }: JsonSchema): JsonSchema {
  const choices = choicesOf(isRecord(items) && !prefixItems ? items : {}).filter(isPresent);
  const isChoice = choices.every((choice) => typeof choice.const === 'string');
  return isChoice ? { items: listChoices(choices, 'anyOf'), minItems, maxItems } : {};
}
