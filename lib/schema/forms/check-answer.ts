import { fieldType, unfitAnswer } from '../../protocol/form-rules.js';
import { isRecord } from '../../protocol/json-values.js';
import { messageOf } from '../../protocol/message-of.js';
import type { JsonSchema } from '../../protocol/shapes.js';
import type { Issue } from '../issues.js';
import { compileJsonSchema } from '../plain/check-json.js';
import { asDraft2020, toDraft2020 } from '../plain/draft-2020.js';
import { mapSubschemas } from '../subschemas.js';
import type { Validation } from '../validate.js';
import { declares, expectationsIn, fieldSchema } from '../values/expectation.js';
import { readString, standsForNothing } from '../values/read-string.js';
import { toRenderableForm } from './form.js';

/** An answer as people fill forms in: `"3"` for a number is 3, and a blank one is left out. */
export function readAnswer(form: JsonSchema, answer: unknown): unknown {
  if (!isRecord(answer)) return answer;
  const schema = asDraft2020(form);
  const fields = Object.entries(answer).flatMap(([name, value]) => {
    const expected = expectationsIn(schema)(
      declares(schema, name) ? fieldSchema(schema, name) : true,
    );
    if (standsForNothing(value, expected)) return [];
    try {
      return [
        [name, typeof value === 'string' ? readString(value, expected, [name]) : value] as const,
      ];
    } catch (error) {
      throw unfitAnswer(messageOf(error));
    }
  });
  return Object.fromEntries(fields);
}

/** Reads a user's answer, and checks it against its form by JSON Schema's rules. Clients do not. */
export function checkAnswer(form: JsonSchema, answer: unknown): Validation<unknown> {
  const value = readAnswer(form, answer);
  const issues = compileForm(form)(value);
  return issues.length > 0 ? { issues } : { value };
}

/** What is wrong with the value of one field, if anything. */
export const checkField = (field: JsonSchema, value: unknown): string | undefined =>
  compileForm({ type: 'object', properties: { field } })({ field: value })[0]?.message;

function compileForm(form: JsonSchema): (value: unknown) => Issue[] {
  try {
    return compileJsonSchema(
      toDraft2020(
        mapSubschemas(form, (field) => (fieldType(field) ? field : { ...field, type: undefined })),
      ),
    );
  } catch {
    // A pattern that cannot be read is not the user's fault, so what the user saw decides.
    return compileJsonSchema(toRenderableForm(form).schema);
  }
}
