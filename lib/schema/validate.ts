import type { StandardSchemaV1 } from '@standard-schema/spec';
import { config, util, type $ZodType, type ParsePayload } from 'zod/v4/core';
import { TesseronError } from '../protocol/errors.js';
import { summarize, toIssue } from './issues.js';

export type Validation<T> = StandardSchemaV1.Result<T>;

export const isZod4 = (schema: object): schema is $ZodType => '_zod' in schema;

/** Synchronous whenever the schema is, so that it can run in virtual time. */
export function validate<T>(
  schema: StandardSchemaV1<unknown, T>,
  value: unknown,
): Validation<T> | Promise<Validation<T>> {
  if (!isZod4(schema)) return schema['~standard'].validate(value);
  // Zod's own `validate` tries a synchronous pass first and abandons the promise of an async refinement.
  // That runs the refinement twice, and its rejection ends the process.
  const mode = { async: true };
  const finish = ({ value, issues }: ParsePayload): Validation<T> =>
    issues.length > 0
      ? { issues: issues.map((issue) => util.finalizeIssue(issue, mode, config())) }
      : { value: value as T };
  const payload = schema._zod.run({ value, issues: [] }, mode);
  return payload instanceof Promise ? payload.then(finish) : finish(payload);
}

/** The valid value. Otherwise it throws: `data` is the list of issues, or holds it beside `extra`. */
export function validValue<T>(
  validation: Validation<T>,
  code: number,
  what: string,
  extra?: object,
): T {
  if (!validation.issues) return validation.value;
  const issues = Array.from(validation.issues, toIssue);
  throw new TesseronError(
    code,
    `${what}: ${summarize(issues)}`,
    extra ? { issues, ...extra } : issues,
  );
}
