import type { HttpErrorResponse } from '@angular/common/http';
import { from, map, of, throwError, type Observable } from 'rxjs';
import { ErrorCode, TesseronError } from '../protocol/errors.js';

/** A proxy's error may be a whole page. */
const LONGEST_MESSAGE = 500;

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

function toFailure(response: HttpErrorResponse, body: unknown): TesseronError {
  const { status } = response;
  const said =
    status === 0
      ? 'The server could not be reached'
      : messageIn(typeof body === 'string' ? jsonOrText(body) : body).slice(0, LONGEST_MESSAGE);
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
