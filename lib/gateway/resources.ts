import {
  ProtocolError,
  ProtocolErrorCode,
  ResourceNotFoundError,
  type ReadResourceResult,
  type Resource,
} from '@modelcontextprotocol/server';
import {
  catchError,
  distinctUntilChanged,
  EMPTY,
  finalize,
  firstValueFrom,
  map,
  share,
  startWith,
  Subject,
  switchMap,
  tap,
  type Observable,
  type Subscription,
} from 'rxjs';
import type { RemoteApp } from '../agent/remote-app.js';
import { ErrorCode, hasCode, type OnError } from '../protocol/errors.js';
import type { ResourceDescriptor } from '../protocol/host-shapes.js';
import { MIB } from '../protocol/limits.js';
import type { ClaimedApps } from './claimed-apps.js';
import { jsonBytes, MAX_RESULT_BYTES, tooLarge } from './message-size.js';
import { findResource, resourceUri } from './resource-uris.js';
import { describeError } from './tool-results.js';

const MIME_TYPE = 'application/json';

/** As many of an app's resources as fit its share of a list, so that one app cannot break the list of all. */
export function listedResources({
  info,
  resources$,
}: RemoteApp): (ResourceDescriptor & { uri: string })[] {
  let room = MIB;
  return [...resources$.value.values()].flatMap((resource) => {
    const entry = { ...resource, uri: resourceUri(info.id, resource.name) };
    const bytes = jsonBytes(entry);
    if (bytes > room) return [];
    room -= bytes;
    return [entry];
  });
}

/** The claimed apps' resources, as MCP has them. */
export class Resources {
  /** The URIs of watched resources, as they change. */
  readonly updated$ = new Subject<string>();
  readonly #watches = new Map<string, Observable<unknown>>();

  constructor(
    private readonly apps: ClaimedApps,
    private readonly warn: OnError,
  ) {}

  list(): Resource[] {
    return [...this.apps.serving.values()].flatMap((app) => {
      const listed = listedResources(app);
      const leftOut = app.resources$.value.size - listed.length;
      if (leftOut > 0)
        this.warn(
          new Error(`${app.info.id}: Left out ${leftOut} resources, whose list would pass 1 MiB`),
        );
      return listed.map(({ uri, name, description }) => ({
        uri,
        name,
        description,
        mimeType: MIME_TYPE,
      }));
    });
  }

  async read(uri: string): Promise<ReadResourceResult> {
    const { app, resource } = this.#find(uri);
    try {
      const text = JSON.stringify(await firstValueFrom(app.read$(resource.name)));
      const bytes = Buffer.byteLength(text);
      if (bytes > MAX_RESULT_BYTES) throw tooLarge('The value', bytes);
      return { contents: [{ uri, mimeType: MIME_TYPE, text }] };
    } catch (error) {
      throw new ProtocolError(ProtocolErrorCode.InternalError, describeError(error));
    }
  }

  assertSubscribable(uri: string): void {
    if (!this.#find(uri).resource.subscribable)
      throw new ProtocolError(ProtocolErrorCode.InvalidParams, `Resource not subscribable: ${uri}`);
  }

  /** Follows the URI to whichever session serves it, so a watch outlives a restart of its app. */
  watch(uri: string): Subscription {
    const watch$ = this.#watches.get(uri) ?? this.#follow$(uri);
    this.#watches.set(uri, watch$);
    return watch$.subscribe();
  }

  #follow$(uri: string): Observable<unknown> {
    return this.apps.resourcesChanged$.pipe(
      startWith(undefined),
      map(() => findResource(this.apps.serving, uri)),
      map((found) => (found?.resource.subscribable ? found : undefined)),
      distinctUntilChanged((before, now) => before?.app === now?.app),
      switchMap((found) =>
        (found?.app.watch$(found.resource.name) ?? EMPTY).pipe(
          catchError((error: unknown) => {
            // An app that stopped may come back, and the watch with it.
            if (!hasCode(error, ErrorCode.TransportClosed))
              this.warn(new Error(`Stopped watching ${uri}: ${describeError(error)}`));
            return EMPTY;
          }),
        ),
      ),
      tap(() => this.updated$.next(uri)),
      finalize(() => this.#watches.delete(uri)),
      share(),
    );
  }

  #find(uri: string): NonNullable<ReturnType<typeof findResource>> {
    const found = findResource(this.apps.serving, uri);
    if (!found) throw new ResourceNotFoundError(uri);
    return found;
  }
}
