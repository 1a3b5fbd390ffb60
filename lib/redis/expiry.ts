import {
  exhaustMap,
  interval,
  of,
  onErrorResumeNextWith,
  startWith,
  switchMap,
  take,
  timer,
  type Observable,
} from 'rxjs';

/** What `Infinity` is in Redis, where every key expires. */
const LONGEST_MS = 365 * 86_400_000;
const RENEW_MS = 1000;
/** A lock that is not renewed, as a dead replica's, ends after this long. */
export const LOCK_MS = 10_000;
/** A holder that hears nothing of its lock for this long gives up, before anyone else can get it. */
const SURE_MS = 7000;

export const toExpiry = (ms: number): number => Math.min(Math.ceil(ms), LONGEST_MS);

/** Renews a lock while it is subscribed. Emits once a renewal is refused, or none has worked for too long. */
export const lockLost$ = (renewal$: Observable<boolean>): Observable<unknown> =>
  interval(RENEW_MS).pipe(
    exhaustMap(() => renewal$.pipe(onErrorResumeNextWith())),
    startWith(true),
    switchMap((isRenewed) => (isRenewed ? timer(SURE_MS) : of(0))),
    take(1),
  );
