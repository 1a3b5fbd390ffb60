import { catchError, EMPTY, map, Observable, skipWhile, takeUntil, tap } from 'rxjs';
import type { AppHandle, UriParams } from '../core/app/app-handle.js';
import { ErrorCode, hasCode, type OnError } from '../protocol/errors.js';
import { divert } from '../util/operators/divert.js';
import { OnceSubject } from '../util/operators/once-subject.js';

/**
 * A resource's value now, and after each change. A source need not replay, so the value is read
 * too, unless a change comes first. `warn` hears why there is no value for the time being.
 */
export function currentAndLater$(
  app: AppHandle,
  name: string,
  params: UriParams | undefined,
  warn: OnError,
): Observable<unknown> {
  const read$ = app.read$(name, params).pipe(
    catchError((error: unknown) => {
      // A read times out if the resource has no value yet.
      if (!hasCode(error, ErrorCode.Timeout) && !hasCode(error, ErrorCode.TransportClosed))
        warn(error);
      return EMPTY;
    }),
  );
  const later$ = app.watch$(name, params).pipe(
    divert(
      (change) => 'failure' in change,
      ({ failure }) => warn(failure),
    ),
    map(({ value }) => value),
  );
  return new Observable((subscriber) => {
    const changed$ = new OnceSubject<void>();
    let readAs: string | undefined;
    const isReplay = (value: unknown, index: number): boolean =>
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
