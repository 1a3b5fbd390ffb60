import { createServer, type Server } from 'node:http';
import { isIPv6, type AddressInfo } from 'node:net';
import { inspect } from 'node:util';
import { isObservable, Observable, take } from 'rxjs';
import { internalsOf, type App } from '../../core/app/app.js';
import { ensure } from '../../protocol/errors.js';
import { contained } from '../../util/contain.js';
import { after } from '../../util/deadline.js';
import { isLoopback } from '../../util/loopback.js';
import { reportUnknownOptions } from '../../util/unknown-options.js';
import { Endpoint, LAST_ANSWERS_MS } from './endpoint.js';
import { answerNode } from './node-adapter.js';
import { OPTION_NAMES, type McpOptions } from './options.js';

/** Longer than a proxy keeps an idle connection, so that it never reuses one that is closing. */
const KEEP_ALIVE_MS = 75_000;

/** What `serveHttp()` takes. */
export interface HttpOptions extends McpOptions {
  /** Default: 3000. With 0, a free one. */
  readonly port?: number;
  /** Default: `127.0.0.1`. One that other machines can reach needs `authenticate`. */
  readonly host?: string;
  /** Default: `/mcp`. */
  readonly path?: string;
  /** Starts a shutdown, which lets open calls finish. */
  readonly stop$?: Observable<unknown>;
}

/**
 * Serves the app over MCP's Streamable HTTP. It emits once it listens, and completes when `stop$`
 * has fired and its calls have drained. Unsubscribing stops it at once.
 *
 * ```ts
 * serveHttp(app, { stop$: fromEvent(process, 'SIGTERM') }).subscribe(({ url }) => console.log(url));
 * ```
 */
export function serveHttp(app: App, options: HttpOptions = {}): Observable<{ url: string }> {
  const { onError } = internalsOf(app);
  const known = ['port', 'host', 'path', 'stop$', ...OPTION_NAMES] as const;
  reportUnknownOptions('serveHttp()', options, known, onError);
  const serving$ = new Observable<{ url: string }>((subscriber) => {
    const { host, port, path } = addressOf(options);
    const { stop$ } = options;
    ensure(!stop$ || isObservable(stop$), 'stop$', 'it must be an Observable');
    const endpoint = new Endpoint(app, options, path);
    const answering = new Set<Promise<void>>();
    const server = createServer({ keepAliveTimeout: KEEP_ALIVE_MS }, (req, res) => {
      const answered = answerNode(endpoint, req, res).finally(() => answering.delete(answered));
      answering.add(answered);
    });
    subscriber.add(endpoint);
    subscriber.add(() => server.close().closeAllConnections());

    server.on('error', (error) => (server.listening ? onError(error) : subscriber.error(error)));
    server.listen(port, host, () => subscriber.next({ url: urlOf(server, host, path) }));

    // It listens on while it drains, since the answer to a question comes as a new request.
    const stop = async (): Promise<void> => {
      await endpoint.drain();
      subscriber.add(after(LAST_ANSWERS_MS, () => server.closeAllConnections()));
      await Promise.all(answering);
      server.close(() => subscriber.complete()).closeAllConnections();
    };
    return stop$?.pipe(take(1)).subscribe({ next: () => void stop(), error: onError });
  });
  return contained(serving$, onError);
}

function addressOf(options: HttpOptions): { host: string; port: number; path: string } {
  const { host: typedHost = '127.0.0.1', port = 3000, path = '/mcp', authenticate } = options;
  ensure(typeof typedHost === 'string', 'host', 'it must be a string');
  ensure(typeof path === 'string', 'path', 'it must be a string');
  const host = typedHost
    .trim()
    .toLowerCase()
    .replace(/^\[(.*)\]$/, '$1');
  ensure(
    authenticate || isLoopback(host),
    `host ${JSON.stringify(host)}`,
    'other machines could call every action there. Set authenticate, or serve on 127.0.0.1',
  );
  // Node would take any other text for the path of a socket.
  ensure(/^\s*\d+\s*$/.test(String(port)), 'port', `${inspect(port)} is not a port number`);
  const { pathname } = new URL(`http://host/${path.trim().replace(/^\/+|\/+$/g, '')}`);
  return { host, port: Number(port), path: pathname };
}

function urlOf(server: Server, host: string, path: string): string {
  const name = ['', '0.0.0.0', '::'].includes(host) ? '127.0.0.1' : host;
  const { port } = server.address() as AddressInfo;
  return `http://${isIPv6(name) ? `[${name}]` : name}:${port}${path}`;
}
