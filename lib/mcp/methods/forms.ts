import { identity } from 'rxjs';
import type { ElicitAnswer } from '../../core/call/caller.js';
import { ErrorCode } from '../../protocol/errors.js';
import { assertForm, invalidForm, UNFIT_ANSWER } from '../../protocol/form-rules.js';
import { isRecord, recordOf } from '../../protocol/json-values.js';
import type { JsonSchema } from '../../protocol/shapes.js';
import { checkAnswer } from '../../schema/forms/check-answer.js';
import { asCheckboxes } from '../../schema/forms/checkboxes.js';
import { optionsOf } from '../../schema/forms/choices.js';
import { FORM_FORMATS, toRenderableForm } from '../../schema/forms/form.js';
import { asDraft2020 } from '../../schema/plain/draft-2020.js';
import { mapSubschemas } from '../../schema/subschemas.js';
import { validValue } from '../../schema/validate.js';
import { withoutSafeBounds } from '../../tools/listing/published-schema.js';

/** A form as one client is shown it, and what an accept with some content means. */
export interface McpForm {
  readonly schema: JsonSchema;
  read(content: unknown): ElicitAnswer;
}

/**
 * Some agents accept a form with no fields without asking anyone. This one has a field, and a
 * person still says yes with one key.
 */
export const CONFIRMATION = {
  type: 'object',
  properties: { confirmed: { type: 'boolean', title: 'Confirm', default: true } },
};

type Check = (value: unknown) => boolean;
const isText: Check = (value) => typeof value === 'string';
const isNumber: Check = (value) => typeof value === 'number';
const areTexts: Check = (value) => Array.isArray(value) && value.every(isText);
const areTitled: Check = (value) =>
  Array.isArray(value) &&
  value.every((choice) => isText(recordOf(choice).const) && isText(recordOf(choice).title));

const NUMBER_FIELD = { minimum: isNumber, maximum: isNumber, default: isNumber };
/** What MCP says of the keywords of each type of field. Clients ignore the other keywords. */
const KEYWORDS: Record<string, Record<string, Check>> = {
  string: {
    minLength: isNumber,
    maxLength: isNumber,
    format: (format) => FORM_FORMATS.includes(format),
    default: isText,
    enum: areTexts,
    enumNames: areTexts,
    oneOf: areTitled,
  },
  number: NUMBER_FIELD,
  integer: NUMBER_FIELD,
  boolean: { default: (value) => typeof value === 'boolean' },
  array: {
    minItems: isNumber,
    maxItems: isNumber,
    default: areTexts,
    items: (items) =>
      (recordOf(items).type === 'string' && areTexts(recordOf(items).enum)) ||
      areTitled(recordOf(items).anyOf),
  },
};

function isMcpField(field: unknown): boolean {
  if (!isRecord(field) || typeof field.type !== 'string' || !Object.hasOwn(KEYWORDS, field.type))
    return false;
  const checks = Object.entries({ title: isText, description: isText, ...KEYWORDS[field.type] });
  return checks.every(([keyword, fits]) => field[keyword] === undefined || fits(field[keyword]));
}

const isMcpForm = ({ properties, required = [] }: JsonSchema): boolean =>
  isRecord(properties) && Object.values(properties).every(isMcpField) && areTexts(required);

/** Before 2025-11-25, titles stand in `enumNames`, and only a checkbox has a default. */
function asOlderField(field: JsonSchema): JsonSchema {
  const { oneOf, default: preset, ...rest } = field;
  const options = oneOf ? optionsOf({ oneOf }) : undefined;
  return {
    ...rest,
    ...(field.type === 'boolean' && preset !== undefined && { default: preset }),
    ...(options && {
      enum: options.map(({ value }) => value),
      enumNames: options.map(({ title }) => title),
    }),
  };
}

/** It throws if MCP has no way to show the form. */
export function mcpFormFor(given: unknown, revision: string): McpForm {
  assertForm(given);
  const original = asDraft2020(given);
  const checked = (form: JsonSchema, content: unknown): unknown =>
    // Clients do not check an answer against its form.
    validValue(checkAnswer(form, content), ErrorCode.InvalidParams, UNFIT_ANSWER);
  if (Object.keys(recordOf(original.properties)).length === 0)
    return {
      schema: CONFIRMATION,
      read: (content) =>
        recordOf(checked(CONFIRMATION, content)).confirmed === false
          ? { action: 'decline' }
          : { action: 'accept', value: {} },
    };

  const renderable = toRenderableForm(original);
  const form = isMcpForm(original) ? { schema: original, complete: identity } : renderable;
  if (!isMcpForm(form.schema)) throw invalidForm('MCP clients cannot show it');
  const older = revision < '2025-11-25' ? asCheckboxes(renderable.schema) : undefined;
  return {
    schema: mapSubschemas(
      older ? mapSubschemas(older.schema, asOlderField) : form.schema,
      withoutSafeBounds,
    ),
    read: (content) => ({
      action: 'accept',
      value: form.complete(checked(renderable.schema, older?.collect(content) ?? content)),
    }),
  };
}
