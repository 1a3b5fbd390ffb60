import {
  catchError,
  distinctUntilChanged,
  EMPTY,
  filter,
  map,
  switchMap,
  take,
  takeUntil,
  throwIfEmpty,
  type Observable,
} from 'rxjs';
import { handlerError, tooLate } from '../../protocol/errors.js';
import { orNull, tagOf } from '../../protocol/json-values.js';
import { messageOf } from '../../protocol/message-of.js';
import { inSubscribersAsyncContext } from '../../util/async-context.js';
import { attempt } from '../../util/contain.js';
import { deadline } from '../../util/deadline.js';
import { result$ } from '../../util/result.js';
import type { UriParams } from '../app/app-handle.js';
import { toJsonValue } from '../call/json-value.js';
import type { HandleSettings } from '../call/open-call.js';
import type { Resource } from './resource.js';

const READ_TIMEOUT_MS = 10_000;

export const isBytes = (value: unknown): value is Uint8Array => tagOf(value) === 'Uint8Array';

/** A `Buffer` has a JSON form of its own, which it keeps unless the resource names a type. */
function toResourceValue(value: unknown, resource: Resource, nesting: number): unknown {
  if (!isBytes(value)) return toJsonValue(orNull(value), `the value of ${resource.name}`, nesting);
  return 'toJSON' in value && !resource.mimeType ? (value.toJSON as () => unknown)() : value;
}

const sourceOf = (resource?: Resource): unknown => resource?.source ?? resource?.sourceFor;

export function readValue$(
  resource: Resource,
  params: UriParams,
  settings: HandleSettings,
): Observable<unknown> {
  const { name } = resource;
  const reader = { principal: settings.principal, params };
  function read(): unknown {
    if (resource.readFor) return resource.readFor(reader);
    return resource.read ? resource.read() : (resource.source ?? resource.sourceFor?.(reader));
  }
  const silence = `Resource ${name} needs a source that replays, or a read(): it gave no value`;
  return result$(read, settings).pipe(
    take(1),
    throwIfEmpty(() => handlerError(`Resource ${name} gave no value`)),
    deadline(READ_TIMEOUT_MS, tooLate(silence)),
    map((value) => toResourceValue(value, resource, settings.nesting)),
  );
}

/** Follows whichever definition is registered, until none with a source is. It never errors. */
export function watchValues$(
  definition$: Observable<Resource | undefined>,
  params: UriParams,
  settings: HandleSettings,
): Observable<unknown> {
  const { principal, nesting, onError } = settings;
  const valuesOf$ = (resource: Resource): Observable<unknown> =>
    result$(() => resource.source ?? resource.sourceFor?.({ principal, params }), settings).pipe(
      map((value) => {
        let carried: unknown;
        attempt(() => void (carried = toResourceValue(value, resource, nesting)), onError);
        return carried;
      }),
      filter((carried) => carried !== undefined),
      catchError((cause: unknown) => {
        onError(new Error(`Resource ${resource.name} failed: ${messageOf(cause)}`, { cause }));
        return EMPTY;
      }),
    );
  return definition$.pipe(
    distinctUntilChanged((before, now) => sourceOf(before) === sourceOf(now)),
    inSubscribersAsyncContext(),
    switchMap((resource) => (resource && sourceOf(resource) ? valuesOf$(resource) : EMPTY)),
    takeUntil(definition$.pipe(filter((resource) => !sourceOf(resource)))),
  );
}
