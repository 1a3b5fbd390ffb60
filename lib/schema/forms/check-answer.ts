import { fieldType } from '../../protocol/form-rules.js';
import type { JsonSchema } from '../../protocol/shapes.js';
import { compileJsonSchema } from '../check-json.js';
import type { Issue } from '../issues.js';
import { mapSubschemas } from '../subschemas.js';
import type { Validation } from '../validate.js';
import { toRenderableForm } from './form.js';

/** Checks a user's answer against its form, by JSON Schema's rules. Clients do not. */
export function checkAnswer(form: JsonSchema, value: unknown): Validation<unknown> {
  const issues = compileForm(form)(value);
  return issues.length > 0 ? { issues } : { value };
}

/** What is wrong with the value of one field, if anything. */
export const checkField = (field: JsonSchema, value: unknown): string | undefined =>
  compileForm({ type: 'object', properties: { field } })({ field: value })[0]?.message;

function compileForm(form: JsonSchema): (value: unknown) => Issue[] {
  try {
    return compileJsonSchema(
      mapSubschemas(form, (field) => (fieldType(field) ? field : { ...field, type: undefined })),
    );
  } catch {
    // A pattern that cannot be read is not the user's fault, so what the user saw decides.
    return compileJsonSchema(toRenderableForm(form).schema);
  }
}
