import {
  catchError,
  endWith,
  firstValueFrom,
  fromEvent,
  ignoreElements,
  merge,
  mergeMap,
  tap,
  throwError,
  type Observable,
} from 'rxjs';
import type { Client } from '../client/client.js';
import { currentAndLater$, valuesOnly } from '../client/current-and-later.js';
import type { AppHandle } from '../core/app/app-handle.js';
import { ErrorCode, hasCode } from '../protocol/errors.js';
import { Backlog } from '../rpc/backlog.js';
import { streamOutlet } from '../rpc/node/stream-outlet.js';
import { isServerUrl, refuseHeaders, withServer$, type ServerOptions } from './mcp-server.js';
import { meantName } from './meant-name.js';
import { claimApp$ } from './running-app.js';
import { print, printableJson, tell, warn } from './terminal.js';

const resourceIn = ({ resources }: AppHandle, typed: string): string =>
  meantName(typed, resources.current.keys(), 'resource');

export async function read(target: string, typed: string, options: ServerOptions): Promise<void> {
  if (!isServerUrl(target)) refuseHeaders(options);
  const value$ = isServerUrl(target)
    ? withServer$(target, options, (client) => client.read$(typed.trim()))
    : claimApp$(target).pipe(mergeMap((app) => app.read$(resourceIn(app, typed))));
  print(printableJson(await firstValueFrom(value$), process.stdout.isTTY ? 2 : undefined));
}

export async function watch(target: string, typed: string, options: ServerOptions): Promise<void> {
  if (!isServerUrl(target)) refuseHeaders(options);
  const outlet = streamOutlet<unknown>(process.stdout);
  const backlog = new Backlog(outlet, { ruleOf: () => ({ key: 'value' }) });
  const printed$ = (values$: Observable<unknown>, isLive: boolean): Observable<string> =>
    values$.pipe(
      tap((value) => backlog.send(`${printableJson(value)}\n`, value)),
      ignoreElements(),
      endWith(
        isLive
          ? 'The app withdrew the resource.'
          : 'This resource is not live, so it was read once.',
      ),
    );

  const ofServer$ = (client: Client): Observable<string> =>
    printed$(client.watch$(typed.trim(), { onStale: warn }), true).pipe(
      catchError((error: unknown) =>
        hasCode(error, ErrorCode.ActionNotFound)
          ? printed$(client.read$(typed.trim()), false)
          : throwError(() => error),
      ),
    );
  function ofApp$(app: AppHandle): Observable<string> {
    const name = resourceIn(app, typed);
    const isLive = !!app.resources.get(name)?.subscribable;
    return printed$(
      isLive ? currentAndLater$(app, name, undefined).pipe(valuesOnly(warn)) : app.read$(name),
      isLive,
    );
  }

  const ended$ = isServerUrl(target)
    ? withServer$(target, options, ofServer$)
    : claimApp$(target).pipe(mergeMap(ofApp$));
  await firstValueFrom(merge(ended$.pipe(tap(tell)), fromEvent(process, 'SIGINT'))).finally(() => {
    backlog.unsubscribe();
    outlet.flush();
  });
}
