import {
  catchError,
  concat,
  defaultIfEmpty,
  EMPTY,
  expand,
  filter,
  ignoreElements,
  map,
  merge,
  NEVER,
  Observable,
  of,
  reduce,
  switchMap,
  take,
  tap,
  throttle,
  throwError,
  type OperatorFunction,
} from 'rxjs';
import type { HttpHeaders } from '../../mcp/http/exchange.js';
import type { McpParams } from '../../mcp/messages.js';
import { ErrorCode, hasCode, notSubscribable, TesseronError } from '../../protocol/errors.js';
import { isRecord, listOf, recordOf } from '../../protocol/json-values.js';
import { parseFrame } from '../../rpc/json.js';
import { EXACT } from '../../tools/mcp-shapes.js';
import { memoize } from '../../util/memoize.js';
import { Tally } from '../../util/tally.js';
import type { Heard, McpConnection } from './connection.js';
import { streamDropped } from './failures.js';

const MOST_PAGES = 1000;

/** A whole list, through all of its pages. */
export function list$(
  connection: McpConnection,
  method: string,
  field: string,
  headers?: HttpHeaders,
): Observable<Record<string, unknown>[]> {
  const page$ = (params: McpParams): Observable<Record<string, unknown>> =>
    connection.request$(method, params, { headers });
  return page$({}).pipe(
    expand(({ nextCursor: cursor }) => (typeof cursor === 'string' ? page$({ cursor }) : EMPTY)),
    take(MOST_PAGES),
    reduce(
      (entries: Record<string, unknown>[], page) => [
        ...entries,
        ...listOf(page[field]).filter(isRecord),
      ],
      [],
    ),
  );
}

/**
 * Emits once the server has begun to tell of changes, and then for each. It fails when the server
 * can no longer be heard. With no `uri`, it is about the list of tools.
 */
export function changes$(connection: McpConnection, uri?: string): Observable<unknown> {
  const notSubscribed = (): TesseronError => notSubscribable(uri ?? 'tools');
  const isNews = ({ method, params }: Heard): boolean =>
    uri === undefined
      ? method === 'notifications/tools/list_changed'
      : method === 'notifications/resources/list_changed' ||
        (method === 'notifications/resources/updated' && params.uri === uri);

  if (connection.isModern)
    return new Observable((subscriber) => {
      const notifications =
        uri === undefined
          ? { toolsListChanged: true }
          : { resourceSubscriptions: [uri], resourcesListChanged: true };
      function onHeard(heard: Heard): void {
        const isAcknowledgement = heard.method === 'notifications/subscriptions/acknowledged';
        const granted = listOf(recordOf(heard.params.notifications).resourceSubscriptions);
        if (isAcknowledgement && uri !== undefined && !granted.includes(uri))
          subscriber.error(notSubscribed());
        else if (isAcknowledgement || isNews(heard)) subscriber.next(heard);
      }
      const fail = (error: unknown): void => subscriber.error(error);
      return connection
        .request$('subscriptions/listen', { notifications }, { onHeard })
        .subscribe({ next: () => fail(streamDropped()), error: fail });
    });

  const lost$ = merge(connection.deaf$, connection.transportClosed$).pipe(
    map(() => {
      // Only a new session gets a new stream.
      connection.retire();
      throw streamDropped();
    }),
  );
  return merge(
    connection.stray$.pipe(filter(isNews)),
    lost$,
    uri === undefined ? of(true) : subscribed$(connection, uri),
  );
}

const watchersOf = memoize((_: McpConnection) => new Tally());

/** A 2025 session has one subscription for a URI, however many watch it. */
function subscribed$(connection: McpConnection, uri: string): Observable<unknown> {
  const watchers = watchersOf(connection);
  return concat(connection.request$('resources/subscribe', { uri }), NEVER).pipe(
    tap({
      subscribe: () => watchers.add(uri, 1),
      finalize() {
        watchers.add(uri, -1);
        if (watchers.of(uri) === 0 && !connection.closed)
          connection.tell('resources/unsubscribe', { uri });
      },
    }),
  );
}

/** Reads after each change, one read at a time, and once more for the changes that came meanwhile. */
export const readingAgain =
  <T>(read$: Observable<T>): OperatorFunction<unknown, T> =>
  (changed$) =>
    new Observable((subscriber) => {
      const readOnce$ = read$.pipe(
        tap((value) => subscriber.next(value)),
        defaultIfEmpty(undefined),
      );
      return changed$
        .pipe(
          throttle(() => readOnce$, { leading: true, trailing: true }),
          ignoreElements(),
        )
        .subscribe(subscriber);
    });

function toValue(contents: Record<string, unknown>): unknown {
  const {
    text,
    blob,
    mimeType = 'application/octet-stream',
  } = contents as Record<string, string | undefined>;
  if (text === undefined) return `data:${mimeType};base64,${blob}`;
  const json = /[/+]json\b/.test(mimeType) ? parseFrame(text) : undefined;
  return json === undefined ? text : json;
}

/** JSON is parsed, and bytes are a data URL. Several contents are a list. */
export const read$ = (connection: McpConnection, uri: string): Observable<unknown> =>
  connection.request$('resources/read', { uri }).pipe(
    map(({ contents, _meta }) => {
      if (EXACT.output in recordOf(_meta)) return recordOf(_meta)[EXACT.output];
      const values = listOf(contents).filter(isRecord).map(toValue);
      return values.length === 1 ? values[0] : values;
    }),
  );

/** Takes a text for a URI if it looks like one, and otherwise, or if nothing is there, for a name. */
export function byNameOrUri$<T>(
  connection: McpConnection,
  nameOrUri: string,
  use$: (uri: string) => Observable<T>,
): Observable<T> {
  const byName$ = (notFound: unknown): Observable<T> =>
    list$(connection, 'resources/list', 'resources').pipe(
      switchMap((resources) => {
        const uri = resources.find(({ name }) => name === nameOrUri)?.uri;
        if (typeof uri !== 'string' || uri === nameOrUri) throw notFound;
        return use$(uri);
      }),
    );
  if (!/^[a-z][a-z\d+.-]*:\S/i.test(nameOrUri))
    return byName$(
      new TesseronError(ErrorCode.ActionNotFound, `Resource not readable: ${nameOrUri}`),
    );
  return use$(nameOrUri).pipe(
    catchError((error: unknown) =>
      hasCode(error, ErrorCode.ActionNotFound) ? byName$(error) : throwError(() => error),
    ),
  );
}
