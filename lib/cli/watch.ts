import { endWith, firstValueFrom, fromEvent, ignoreElements, merge, mergeMap, tap } from 'rxjs';
import { claimApp$, meantName } from './running-app.js';
import { print, printableJson, tell } from './terminal.js';

export async function watch(appName: string, resourceName: string): Promise<void> {
  const ended$ = claimApp$(appName).pipe(
    mergeMap((app) => {
      const name = meantName(resourceName, app.resources$.value.keys(), 'resource');
      const isLive = app.resources$.value.get(name)?.subscribable;
      return (isLive ? app.watch$(name) : app.read$(name)).pipe(
        tap((value) => print(printableJson(value))),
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
  await firstValueFrom(merge(ended$, fromEvent(process, 'SIGINT')));
}
