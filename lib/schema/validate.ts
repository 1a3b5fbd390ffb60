import type { StandardSchemaV1 } from '@standard-schema/spec';
import { TesseronError } from '../protocol/errors.js';
import { memoize } from '../util/memoize.js';
import { MOST_ISSUES, summarize, toIssue } from './issues.js';
import { isZod4, zod4Validator } from './zod/zod-internals.js';

export type Validation<T> = StandardSchemaV1.Result<T>;

const zodValidatorOf = memoize(zod4Validator);

/** Synchronous whenever the schema is, so that it can run in virtual time. */
export function validate<T>(
  schema: StandardSchemaV1<unknown, T>,
  value: unknown,
): Validation<T> | Promise<Validation<T>> {
  if (!isZod4(schema)) return schema['~standard'].validate(value);
  return zodValidatorOf(schema)(value) as Validation<T> | Promise<Validation<T>>;
}

/** The valid value. Otherwise it throws, with the issues as `data`, or in it beside `extra`. */
export function validValue<T>(
  validation: Validation<T>,
  code: number,
  what: string,
  extra?: object,
): T {
  if (!validation.issues) return validation.value;
  const issues = Array.from(validation.issues)
    .slice(0, MOST_ISSUES)
    .map((issue) => toIssue(issue));
  throw new TesseronError(
    code,
    `${what}: ${summarize(issues)}`,
    extra ? { issues, ...extra } : issues,
  );
}
