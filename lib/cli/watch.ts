import { isDeepStrictEqual } from 'node:util';
import {
  catchError,
  EMPTY,
  endWith,
  filter,
  firstValueFrom,
  fromEvent,
  ignoreElements,
  map,
  merge,
  mergeMap,
  share,
  skipWhile,
  takeUntil,
  tap,
  type Observable,
} from 'rxjs';
import type { AppHandle } from '../core/app/app-handle.js';
import { ErrorCode, hasCode } from '../protocol/errors.js';
import { Backlog } from '../rpc/backlog.js';
import { streamOutlet } from '../rpc/node/stream-outlet.js';
import { meantName } from './meant-name.js';
import { claimApp$ } from './running-app.js';
import { printableJson, tell, warn } from './terminal.js';

/** A source need not replay, so the value is read too, unless a change comes first. */
function currentAndLater$(app: AppHandle, name: string): Observable<unknown> {
  const current$ = app.read$(name).pipe(
    catchError((error: unknown) => {
      // A read times out if the resource has no value yet.
      if (!hasCode(error, ErrorCode.Timeout) && !hasCode(error, ErrorCode.TransportClosed))
        warn(error);
      return EMPTY;
    }),
  );
  const later$ = app.watch$(name).pipe(
    tap((change) => 'failure' in change && warn(change.failure)),
    filter((change) => 'value' in change),
    map(({ value }) => value),
    share(),
  );
  let current: unknown;
  const isReplay = (value: unknown, index: number): boolean =>
    index === 0 && isDeepStrictEqual(value, current);
  // It subscribes before it reads, so that no change falls between the two.
  return merge(
    later$.pipe(skipWhile(isReplay)),
    current$.pipe(
      tap((value) => (current = value)),
      takeUntil(later$.pipe(endWith(null))),
    ),
  );
}

export async function watch(appName: string, resourceName: string): Promise<void> {
  const outlet = streamOutlet<unknown>(process.stdout);
  const backlog = new Backlog(outlet, { ruleOf: () => ({ key: 'value' }) });
  const ended$ = claimApp$(appName).pipe(
    mergeMap((app) => {
      const name = meantName(resourceName, app.resources.current.keys(), 'resource');
      const isLive = app.resources.get(name)?.subscribable;
      return (isLive ? currentAndLater$(app, name) : app.read$(name)).pipe(
        tap((value) => backlog.send(`${printableJson(value)}\n`, value)),
        ignoreElements(),
        endWith(
          isLive
            ? 'The app withdrew the resource.'
            : 'This resource is not live, so it was read once.',
        ),
      );
    }),
    tap(tell),
  );
  await firstValueFrom(merge(ended$, fromEvent(process, 'SIGINT'))).finally(() => {
    backlog.unsubscribe();
    outlet.flush();
  });
}
