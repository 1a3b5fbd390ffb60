import type { StandardSchemaV1 } from '@standard-schema/spec';
import { map, type Observable } from 'rxjs';
import { ErrorCode, TesseronError } from '../../protocol/errors.js';
import { messageOf } from '../../protocol/message-of.js';
import type { JsonSchema } from '../../protocol/shapes.js';
import { toJsonSchema } from '../../schema/json-schema.js';
import { validate, validValue, type Validation } from '../../schema/validate.js';
import { result$, type RunSettings } from '../running/result.js';

export const checkInput = (
  schema: StandardSchemaV1 | undefined,
  input: unknown,
): Validation<unknown> | Promise<Validation<unknown>> =>
  schema ? validate(schema, input) : { value: input };

export const acceptInput = (validation: Validation<unknown>): unknown =>
  validValue(validation, ErrorCode.InputValidation, 'Invalid input');

/** What the model or the user has to give. */
export function describeAnswer(schema: StandardSchemaV1): JsonSchema | undefined {
  try {
    return toJsonSchema(schema, 'input');
  } catch (error) {
    throw new TesseronError(ErrorCode.InvalidParams, `Invalid schema: ${messageOf(error)}`);
  }
}

/** The value as its validator parses it, or -32005 with the issues. */
export function decode$<T>(
  schema: StandardSchemaV1<unknown, T>,
  value: unknown,
  settings: RunSettings,
  what: string,
  extra?: object,
): Observable<T> {
  return result$<Validation<T>>(() => validate(schema, value), settings).pipe(
    map((validation) => validValue(validation, ErrorCode.HandlerError, what, extra)),
  );
}
