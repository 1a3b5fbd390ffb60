import type { StandardSchemaV1 } from '@standard-schema/spec';
import { map, type Observable } from 'rxjs';
import { ErrorCode, messageOf, TesseronError } from '../protocol/errors.js';
import type { JsonSchema } from '../protocol/shapes.js';
import { toJsonSchema } from '../schema/json-schema.js';
import { validate, validValue } from '../schema/validate.js';
import type { Connection } from '../host/connection.js';
import { result$, type Guard } from '../host/result.js';

/** Asks the agent something on behalf of an invocation that is still open. It may throw instead. */
export type Question<T> = (connection: Connection, invocationId: string) => Observable<T>;

/** What the model or the user has to give. */
export function describeAnswer(schema: StandardSchemaV1): JsonSchema | undefined {
  try {
    return toJsonSchema(schema, 'input');
  } catch (error) {
    throw new TesseronError(ErrorCode.InvalidParams, `Invalid schema: ${messageOf(error)}`);
  }
}

export function decode$<T>(
  schema: StandardSchemaV1<unknown, T>,
  value: unknown,
  guard: Guard,
  what: string,
  extra?: object,
): Observable<T> {
  return result$(() => validate(schema, value), guard).pipe(
    map((validation) => validValue(validation, ErrorCode.HandlerError, what, extra)),
  );
}
