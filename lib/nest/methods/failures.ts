import { STATUS_CODES } from 'node:http';
import { HttpException } from '@nestjs/common';
import { catchError, type MonoTypeOperatorFunction } from 'rxjs';
import { toFailure, type FailureSettings } from '../../core/call/failures.js';
import { ErrorCode, handlerError, TesseronError } from '../../protocol/errors.js';
import { isRecord } from '../../protocol/json-values.js';
import { StandInResponse } from '../platform-request.js';

const CODES: Record<number, ErrorCode> = {
  400: ErrorCode.InputValidation,
  401: ErrorCode.Unauthorized,
  403: ErrorCode.Unauthorized,
  422: ErrorCode.InputValidation,
};

/** Its details are what Nest would have sent as the body. */
function fromHttpException(exception: HttpException): TesseronError {
  const [statusCode, response] = [exception.getStatus(), exception.getResponse()];
  // `new InternalServerErrorException(error)` takes on the message and fields of that error.
  const wrapsError = response instanceof Error;
  const message = wrapsError ? (STATUS_CODES[statusCode] ?? 'Error') : exception.message;
  const details = wrapsError || typeof response === 'string' ? { statusCode } : response;
  const error = new TesseronError(CODES[statusCode] ?? ErrorCode.HandlerError, message, details);
  return Object.assign(error, { cause: exception });
}

/** Shows an `HttpException` and a `TesseronError`, and masks the rest, as Nest does. */
export const showErrorsAsNest = <T>(
  name: string,
  settings: FailureSettings,
): MonoTypeOperatorFunction<T> =>
  catchError((thrown: unknown) => {
    if (thrown instanceof HttpException) throw fromHttpException(thrown);
    throw settings.maskErrors ? toFailure(thrown, name, settings) : thrown;
  });

/** The call's error, once a filter has returned this for the exception. */
export function returnedByFilter(value: unknown, exception: unknown): unknown {
  // A filter that was written for routes sends a response, and may return that.
  if (value === undefined || value === exception || value instanceof StandInResponse)
    return exception;
  if (value instanceof HttpException || value instanceof TesseronError) return value;
  if (value instanceof Error) return handlerError(value.message, exception);
  if (typeof value === 'string') return handlerError(value, exception);
  const message = isRecord(value) && typeof value.message === 'string' && value.message;
  return new TesseronError(ErrorCode.HandlerError, message || 'The call failed', value);
}

/** In a resource, Nest's way to say that nothing is there is MCP's "not found". */
export const notFoundAsNest = <T>(): MonoTypeOperatorFunction<T> =>
  catchError((thrown: unknown) => {
    const isNotFound = thrown instanceof HttpException && thrown.getStatus() === 404;
    throw isNotFound
      ? new TesseronError(ErrorCode.ActionNotFound, fromHttpException(thrown).message)
      : thrown;
  });
