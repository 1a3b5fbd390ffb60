import {
  catchError,
  EMPTY,
  map,
  mergeMap,
  Observable,
  of,
  skipWhile,
  takeUntil,
  tap,
  type OperatorFunction,
} from 'rxjs';
import type { AppHandle, ResourceChange, UriParams } from '../core/app/app-handle.js';
import { ErrorCode, hasCode } from '../protocol/errors.js';
import { messageOf } from '../protocol/message-of.js';
import { OnceSubject } from '../util/operators/once-subject.js';

/** Gives the values, and tells `onStale` why there is none for the time being. */
export const valuesOnly = (
  onStale: (reason: string) => void,
): OperatorFunction<ResourceChange, unknown> =>
  mergeMap((change) => {
    if ('value' in change) return of(change.value);
    onStale(change.failure);
    return EMPTY;
  });

/**
 * A resource's value now, and after each change. A source need not replay, so the value is read
 * too, unless a change comes first.
 */
export function currentAndLater$(
  app: AppHandle,
  name: string,
  params: UriParams | undefined,
): Observable<ResourceChange> {
  const read$ = app.read$(name, params).pipe(
    map((value) => ({ value })),
    catchError((error: unknown) =>
      // A read times out if the resource has no value yet.
      hasCode(error, ErrorCode.Timeout) || hasCode(error, ErrorCode.TransportClosed)
        ? EMPTY
        : of({ failure: messageOf(error) }),
    ),
  );
  const later$ = app.watch$(name, params);
  return new Observable((subscriber) => {
    const changed$ = new OnceSubject<void>();
    let readAs: string | undefined;
    const isReplay = (value: ResourceChange, index: number): boolean =>
      index === 0 && JSON.stringify(value) === readAs;
    // It subscribes before it reads, so that no change falls between the two.
    later$
      .pipe(
        tap(() => changed$.next()),
        skipWhile(isReplay),
      )
      .subscribe(subscriber);
    return read$.pipe(takeUntil(changed$)).subscribe((value) => {
      readAs = JSON.stringify(value);
      subscriber.next(value);
    });
  });
}
