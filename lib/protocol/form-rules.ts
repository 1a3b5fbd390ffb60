import { ErrorCode, TesseronError } from './errors.js';
import { isRecord } from './json-values.js';
import type { JsonSchema } from './shapes.js';

const FIELD_TYPES: unknown[] = ['string', 'number', 'integer', 'boolean'];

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

/** Whoever passes a user's answer on says so with -32602 if it is no answer, and `confirm` takes that as a no. */
export const unfitAnswer = (problem: string): TesseronError =>
  new TesseronError(ErrorCode.InvalidParams, `The answer does not fit its form: ${problem}`);

/** A form is one flat object of strings, numbers and booleans. */
export function assertForm(schema: unknown): asserts schema is JsonSchema {
  if (!isRecord(schema) || schema.type !== 'object')
    throw invalidForm('its schema must have type "object"');
  for (const keyword of ['oneOf', 'anyOf', 'allOf', 'not']) {
    if (schema[keyword] !== undefined) throw invalidForm(`"${keyword}" is not allowed at the top`);
  }
  for (const [name, field] of Object.entries(schema.properties ?? {})) {
    if (!isRecord(field) || field.type === undefined) continue;
    if (!FIELD_TYPES.includes(Array.isArray(field.type) ? field.type[0] : field.type)) {
      throw invalidForm(`property "${name}" must be a string, number, integer or boolean`);
    }
  }
}
