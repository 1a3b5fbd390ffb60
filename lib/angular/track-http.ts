import type {
  HttpEvent,
  HttpEventType,
  HttpProgressEvent,
  HttpResponse,
} from '@angular/common/http';
import {
  catchError,
  filter,
  map,
  pipe,
  takeUntil,
  tap,
  throwIfEmpty,
  type OperatorFunction,
} from 'rxjs';
import type { ActionContext } from '../core/context/action-context.js';
import type { ProgressUpdate } from '../protocol/host-shapes.js';
import { httpFailure$ } from './http-failure.js';

// The values of HttpEventType, which cannot be imported without loading @angular/common/http.
const VERB_OF_PROGRESS: Record<number, string> = { 1: 'Uploaded', 3: 'Downloaded' };
const RESPONSE: HttpEventType.Response = 4;

function progressOf({ type, loaded, total }: HttpProgressEvent): ProgressUpdate {
  const done = `${VERB_OF_PROGRESS[type]} ${loaded}`;
  if (!total) return { message: `${done} bytes` };
  return { percent: (loaded * 100) / total, message: `${done} of ${total} bytes` };
}

/**
 * An operator from the events of an `HttpClient` request to its body. It reports progress, aborts
 * the request on a cancel, and fails with the status and the server's message.
 *
 * ```ts
 * handler: ({ text }, ctx) =>
 *   inject(HttpClient)
 *     .post('/api/notes', text, { observe: 'events', reportProgress: true })
 *     .pipe(trackHttp(ctx)),
 * ```
 */
export function trackHttp<T>(ctx: ActionContext): OperatorFunction<HttpEvent<T>, NoInfer<T>> {
  // A handler that awaits the body is not unsubscribed by a cancel.
  const cancelled$ = ctx.cancellation$.pipe(
    map(() => {
      throw ctx.signal.reason;
    }),
  );
  return pipe(
    tap((event) => {
      if (event?.type in VERB_OF_PROGRESS) ctx.progress(progressOf(event as HttpProgressEvent));
    }),
    filter((event): event is HttpResponse<T> => event?.type === RESPONSE),
    map(({ body }) => body as T),
    throwIfEmpty(() => new Error("trackHttp got no response: request with observe: 'events'")),
    catchError(httpFailure$),
    takeUntil(cancelled$),
  );
}
