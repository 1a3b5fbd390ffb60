import { endWith, firstValueFrom, fromEvent, ignoreElements, merge, mergeMap, tap } from 'rxjs';
import { claimApp$, meantName } from './running-app.js';
import { print, printableJson, tell } from './terminal.js';

export async function watch(appName: string, resourceName: string): Promise<void> {
  const withdrawn$ = claimApp$(appName).pipe(
    mergeMap((app) =>
      app.watch$(meantName(resourceName, app.resources$.value.keys(), 'resource')).pipe(
        tap((value) => print(printableJson(value))),
        ignoreElements(),
        endWith(undefined),
      ),
    ),
    tap(() => tell('The app withdrew the resource.')),
  );
  await firstValueFrom(merge(withdrawn$, fromEvent(process, 'SIGINT')));
}
