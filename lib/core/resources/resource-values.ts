import {
  catchError,
  concat,
  defer,
  distinctUntilChanged,
  EMPTY,
  filter,
  map,
  noop,
  Observable,
  of,
  retry,
  switchMap,
  take,
  takeUntil,
  takeWhile,
  tap,
  throwError,
  throwIfEmpty,
  timer,
  type MonoTypeOperatorFunction,
} from 'rxjs';
import {
  ErrorCode,
  handlerError,
  isAnswer,
  TesseronError,
  tooLate,
} from '../../protocol/errors.js';
import { jsonOf, orNull, tagOf } from '../../protocol/json-values.js';
import { messageOf } from '../../protocol/message-of.js';
import { withoutForbiddenFields } from '../../schema/values/forbidden-fields.js';
import { inSubscribersAsyncContext } from '../../util/async-context.js';
import { now } from '../../util/clock.js';
import { deadline } from '../../util/operators/deadline.js';
import type { ResourceChange, UriParams } from '../app/app-handle.js';
import { isMasked, toFailure, toSendable } from '../call/failures.js';
import { askerOf, type HandleSettings } from '../call/open-call.js';
import { result$ } from '../running/result.js';
import { isTemplate, type Resource } from './resource.js';

const READ_TIMEOUT_MS = 10_000;
const FIRST_RETRY_MS = 1000;
const LONGEST_RETRY_MS = 60_000;
/**
 * The retries stop after about a day. Otherwise a marble test of a failing source would never
 * finish.
 */
const MOST_RETRIES = 1440;

export const isBytes = (value: unknown): value is Uint8Array => tagOf(value) === 'Uint8Array';

/** A `Buffer` has a JSON form of its own, which it keeps unless the resource names a type. */
function toResourceValue(value: unknown, resource: Resource, settings: HandleSettings): unknown {
  const { name, mimeType, outputSchema } = resource;
  if (isBytes(value)) return mimeType ? value : jsonOf(value);
  const json = toSendable(orNull(value), `the value of ${name}`, name, settings);
  return withoutForbiddenFields(outputSchema, json);
}

const sourceOf = (resource?: Resource): unknown => resource?.source ?? resource?.sourceFor;

export function readValue$(
  resource: Resource,
  params: UriParams,
  settings: HandleSettings,
): Observable<unknown> {
  const { name } = resource;
  const reader = { ...askerOf(settings), params };
  function read(): unknown {
    if (resource.readFor) return resource.readFor(reader);
    return resource.read ? resource.read() : (resource.source ?? resource.sourceFor?.(reader));
  }
  const silence = `Resource ${name} needs a source that replays, or a read(): it gave no value`;
  return result$(read, settings).pipe(
    take(1),
    takeWhile((value) => value !== undefined || !isTemplate(resource)),
    throwIfEmpty(() =>
      isTemplate(resource)
        ? new TesseronError(ErrorCode.ActionNotFound, `Resource ${name} has nothing at that URI`)
        : handlerError(`Resource ${name} gave no value`),
    ),
    deadline(READ_TIMEOUT_MS, tooLate(silence)),
    map((value) => toResourceValue(value, resource, settings)),
  );
}

/** Subscribes again after each failure: in a second at first, and later and later while it lasts. */
function withBackOff<T>(): MonoTypeOperatorFunction<T> {
  return (source$) =>
    defer(() => {
      let failures = 0;
      let subscribedAt = 0;
      function pause$(): Observable<unknown> {
        if (now() - subscribedAt > LONGEST_RETRY_MS) failures = 0;
        if (failures === MOST_RETRIES) return EMPTY;
        return timer(Math.min(FIRST_RETRY_MS * 2 ** failures++, LONGEST_RETRY_MS));
      }
      return source$.pipe(
        tap({ subscribe: () => (subscribedAt = now()) }),
        retry({ delay: pause$ }),
      );
    });
}

type SourceEvent = { value: unknown } | { cause: unknown };

/** One watcher's resource. */
export interface Watched {
  readonly definition$: Observable<Resource | undefined>;
  /** Gives the definition if `allow` admits the watcher now, which no event announces. */
  readonly find: () => Resource | undefined;
  readonly params: UriParams;
  readonly settings: HandleSettings;
}

/** What a watcher needs of a value. It may throw. */
type Convert = (value: unknown, resource: Resource, settings: HandleSettings) => unknown;

/**
 * The values of a source, and its failures. Of several failures in a row, only the first is
 * emitted.
 */
function sourceEvents$(
  current: () => Resource,
  { params, settings }: Watched,
  convert: Convert,
): Observable<SourceEvent> {
  function open(): unknown {
    const resource = current();
    return resource.source ?? resource.sourceFor?.({ ...askerOf(settings), params });
  }
  return result$(open, settings).pipe(
    map((value): SourceEvent => {
      try {
        return { value: convert(value, current(), settings) };
      } catch (cause) {
        return { cause };
      }
    }),
    catchError((cause: unknown) =>
      concat(
        of({ cause }),
        throwError(() => cause),
      ),
    ),
    withBackOff(),
    distinctUntilChanged((before, now) => 'cause' in before && 'cause' in now),
  );
}

function toChange(
  event: SourceEvent,
  { name }: Resource,
  settings: HandleSettings,
): ResourceChange {
  if ('value' in event) return event;
  const { cause } = event;
  const shown = settings.maskErrors && !isAnswer(cause) ? toFailure(cause, name, settings) : cause;
  const failure = `Resource ${name} failed: ${messageOf(shown)}`;
  if (!isMasked(shown)) settings.onError(new Error(failure, { cause }));
  return { failure };
}

export const watchValues$ = (watched: Watched): Observable<ResourceChange> =>
  watch$(watched, toResourceValue);

/** It never walks a value, so a thousand watchers cost little more than one. */
export const watchChanges$ = (watched: Watched): Observable<'watching' | 'changed'> =>
  new Observable((subscriber) => {
    watch$(watched, noop)
      .pipe(map(() => 'changed' as const))
      .subscribe(subscriber);
    subscriber.next('watching');
  });

/** Follows whichever definition is registered, until none with a source is. It never errors. */
function watch$(watched: Watched, convert: Convert): Observable<ResourceChange> {
  const { definition$, find, settings } = watched;
  const changesOf$ = (resource: Resource): Observable<ResourceChange> =>
    sourceEvents$(() => find() ?? resource, watched, convert).pipe(
      map((event) => toChange(event, resource, settings)),
    );
  return definition$.pipe(
    distinctUntilChanged((before, now) => sourceOf(before) === sourceOf(now)),
    inSubscribersAsyncContext(),
    switchMap((resource) => (resource && sourceOf(resource) ? changesOf$(resource) : EMPTY)),
    // eslint-disable-next-line rxjs-x/no-ignored-takewhile-value -- Each change is a reason to ask `allow` again.
    takeWhile(() => find() !== undefined),
    takeUntil(definition$.pipe(filter((resource) => !sourceOf(resource)))),
  );
}
