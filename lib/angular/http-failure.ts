import type { HttpErrorResponse } from '@angular/common/http';
import { from, map, of, throwError, type Observable } from 'rxjs';
import { ErrorCode, TesseronError } from '../protocol/errors.js';
import { isRecord, listOf, recordOf } from '../protocol/json-values.js';

/** A proxy's error may be a whole page. */
const LONGEST_MESSAGE = 500;
const LONGEST_FIELD_ERRORS = 2000;

function jsonOrText(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

/** Knows the bodies of Express, Nest and RFC 9457. Any other is shown as it came. */
function messageIn(body: unknown): string {
  if (typeof body === 'string') return body.trim();
  if (Array.isArray(body)) return body.map(messageIn).join('; ');
  if (body === null || body === undefined) return '';
  const { message, detail, error, title } = body as Record<string, unknown>;
  const said = [message, detail, error, title].find((field) => field && field !== true);
  return said ? messageIn(said) : JSON.stringify(body);
}

/** What a backend says of each field: by name as in ASP.NET and Laravel, or as a list. */
function fieldErrorsIn(body: unknown): string[] {
  const { errors, fieldErrors, 'invalid-params': invalidParams } = recordOf(body);
  const given = errors ?? fieldErrors ?? invalidParams;
  const lineOf = (field: unknown, said: unknown): string =>
    typeof field === 'string' && field ? `${field}: ${messageIn(said)}` : messageIn(said);
  if (isRecord(given)) return Object.entries(given).map(([field, said]) => lineOf(field, said));
  return listOf(given).map((entry) => {
    const { field, path, pointer, name, reason, defaultMessage, msg } = recordOf(entry);
    return lineOf(
      field ?? pointer ?? name ?? [path].flat().join('.'),
      reason ?? defaultMessage ?? msg ?? entry,
    );
  });
}

function describeBody(body: unknown): string {
  const fields = fieldErrorsIn(body).join('; ').slice(0, LONGEST_FIELD_ERRORS);
  const said = messageIn(body);
  const heading = fields && said === JSON.stringify(body) ? '' : said.slice(0, LONGEST_MESSAGE);
  return heading && fields ? `${heading} (${fields})` : heading || fields;
}

const describeSilence = (error: unknown): string =>
  (error as Error | undefined)?.name === 'TimeoutError'
    ? 'The request timed out. The server may have acted on it.'
    : 'The server could not be reached';

function toFailure(response: HttpErrorResponse, body: unknown): TesseronError {
  const { status } = response;
  const said =
    status === 0
      ? describeSilence(body)
      : describeBody(typeof body === 'string' ? jsonOrText(body) : body);
  const message = said ? `HTTP ${status}: ${said}` : `HTTP ${status}`;
  return Object.assign(new TesseronError(ErrorCode.HandlerError, message, { status }), {
    cause: response,
  });
}

/** Fails with an `HttpErrorResponse` as an agent should hear it, and with anything else as it is. */
export function httpFailure$(error: unknown): Observable<never> {
  const response = error as HttpErrorResponse | undefined;
  if (response?.name !== 'HttpErrorResponse') return throwError(() => error);
  // The body of an error comes in the type that the request asked for.
  const body: unknown = response.error;
  const isBinary = body instanceof Blob || body instanceof ArrayBuffer;
  const body$: Observable<unknown> = isBinary ? from(new Response(body).text()) : of(body);
  return body$.pipe(
    map((body) => {
      throw toFailure(response, body);
    }),
  );
}
