import { ErrorCode, TesseronError } from './errors.js';
import { isRecord } from './json-values.js';
import type { JsonSchema } from './shapes.js';

const FIELD_TYPES: unknown[] = [undefined, 'string', 'number', 'integer', 'boolean'];

export const CONFIRM_FORM: JsonSchema = { type: 'object', properties: {}, required: [] };

export const STRICT_CONFIRM_FORM: JsonSchema = {
  type: 'object',
  properties: { confirmed: { type: 'boolean', title: 'Confirm' } },
  required: ['confirmed'],
};

export const TEXT_FORM: JsonSchema = {
  type: 'object',
  properties: { response: { type: 'string' } },
  required: ['response'],
};

export const invalidForm = (problem: string): TesseronError =>
  new TesseronError(ErrorCode.InvalidParams, `Invalid form: ${problem}`);

export const UNFIT_ANSWER = 'The answer does not fit its form';

/** Whoever passes a user's answer on sends this if it is none, and `confirm` takes it as a no. */
export const unfitAnswer = (problem: string): TesseronError =>
  new TesseronError(ErrorCode.InvalidParams, `${UNFIT_ANSWER}: ${problem}`);

/** MCP's rule: one flat object of strings, numbers, booleans and multiple choices. */
export function assertForm(schema: unknown): asserts schema is JsonSchema {
  assertFields(schema, (field) => isPrimitive(field) || isMultipleChoice(field));
}

/** The rule of Tesseron's wire, which has no multiple choice. */
export function assertTesseronForm(schema: unknown): asserts schema is JsonSchema {
  assertFields(schema, isPrimitive);
}

function assertFields(schema: unknown, isAllowed: (field: JsonSchema) => boolean): void {
  if (!isRecord(schema) || schema.type !== 'object')
    throw invalidForm('its schema must have type "object"');
  for (const keyword of ['oneOf', 'anyOf', 'allOf', 'not']) {
    if (schema[keyword] !== undefined) throw invalidForm(`"${keyword}" is not allowed at the top`);
  }
  for (const [name, field] of Object.entries(schema.properties ?? {})) {
    if (isRecord(field) && !isAllowed(field))
      throw invalidForm(`property "${name}" must be a string, number, integer or boolean`);
  }
}

/** Of a list only the first entry counts, and `null` and `[]` are no type at all. */
export const fieldType = ({ type }: JsonSchema): unknown => [type ?? []].flat()[0];

const isPrimitive = (field: JsonSchema): boolean => FIELD_TYPES.includes(fieldType(field));

function isMultipleChoice(field: JsonSchema): boolean {
  if (fieldType(field) !== 'array' || !isRecord(field.items)) return false;
  const choices = field.items.enum ?? field.items.anyOf ?? field.items.oneOf;
  return (
    Array.isArray(choices) &&
    choices.every((choice) => typeof (isRecord(choice) ? choice.const : choice) === 'string')
  );
}
