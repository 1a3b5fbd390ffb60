import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { fromEvent, isObservable, merge, Observable, take } from 'rxjs';
import { internalsOf, type App } from '../../core/app/app.js';
import { ensure } from '../../protocol/errors.js';
import { contained } from '../../util/operators/contain.js';
import { after } from '../../util/operators/deadline.js';
import { isLoopback } from '../../util/local-access.js';
import { reportUnknownOptions } from '../../util/unknown-options.js';
import { HttpEndpoint } from '../http/endpoint.js';
import { MCP_OPTION_NAMES, toPath, type McpOptions } from '../http/options.js';
import { OpenResponses } from './node-adapter.js';

/** Longer than a proxy keeps an idle connection, so that it never reuses one that is closing. */
const KEEP_ALIVE_MS = 75_000;

/** How long connections outlast the port. A request on one gets a 503, which a proxy may pass to another replica. */
const LAST_REQUESTS_MS = 1000;

/** Node accepts one connection in a turn, and lets 511 wait. */
const MOST_BUSY_TURNS = 1000;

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
  const known = ['port', 'host', 'path', 'stop$', ...MCP_OPTION_NAMES] as const;
  reportUnknownOptions('serveHttp()', options, known, onError);
  const serving$ = new Observable<{ url: string }>((subscriber) => {
    const { host, port, path } = addressOf(options);
    const { stop$ } = options;
    ensure(!stop$ || isObservable(stop$), 'stop$', 'it must be an Observable');
    const endpoint = new HttpEndpoint(app, options, path);
    const { shutdown } = endpoint;
    // Closing the port resets a connection that is just coming in. So a proxy keeps the ones that it
    // has until then, and needs no new ones, unless it is given time to look elsewhere.
    const responses: OpenResponses = new OpenResponses(
      endpoint,
      () => !server.listening || (shutdown.stopping$.ended && endpoint.options.drainDelayMs > 0),
    );
    // Not imports, so that this entry point also loads where there is no Node.
    const { createServer } = process.getBuiltinModule('node:http');
    const net = process.getBuiltinModule('node:net');
    const server = createServer({ keepAliveTimeout: KEEP_ALIVE_MS }, (req, res) =>
      responses.answer(req, res),
    );
    subscriber.add(() => server.close().closeAllConnections());
    subscriber.add(shutdown);
    endpoint.start();

    server.on('error', (error) => (server.listening ? onError(error) : subscriber.error(error)));
    server.listen(port, host, () => subscriber.next({ url: urlOf(server, host, path) }));

    // It listens on while it drains, since the answer to a question comes as a new request.
    const stop = async (): Promise<void> => {
      await shutdown.stop();
      await responses.end();
      await lullOf(server);
      // The port alone: HTTP's own `close` also drops idle connections, which a proxy may be about to use.
      net.Server.prototype.close.call(server, () => subscriber.complete());
      subscriber.add(after(LAST_REQUESTS_MS, () => server.closeAllConnections()));
    };
    return stop$?.pipe(take(1)).subscribe({ next: () => void stop(), error: onError });
  });
  return contained(serving$, onError);
}

/** Waits for a turn of the event loop in which nothing arrives, so that no connection is left in the port's queue. */
async function lullOf(server: Server): Promise<void> {
  let arrivals = 0;
  const arriving = merge(fromEvent(server, 'connection'), fromEvent(server, 'request')).subscribe(
    () => arrivals++,
  );
  await new Promise(setImmediate);
  for (let turn = 0; turn < MOST_BUSY_TURNS; turn++) {
    arrivals = 0;
    await new Promise(setImmediate);
    if (arrivals === 0) break;
  }
  arriving.unsubscribe();
}

function addressOf(options: HttpOptions): { host: string; port: number; path: string } {
  const { host: typedHost = '127.0.0.1', port = 3000, path = '/mcp', authenticate } = options;
  ensure(typeof typedHost === 'string', 'host', 'it must be a string');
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
  ensure(
    /^\s*\d+\s*$/.test(String(port)),
    'port',
    `${typeof port === 'string' ? `'${String(port)}'` : port} is not a port number`,
  );
  return { host, port: Number(port), path: toPath('path', path) };
}

function urlOf(server: Server, host: string, path: string): string {
  const name = ['', '0.0.0.0', '::'].includes(host) ? '127.0.0.1' : host;
  const { port } = server.address() as AddressInfo;
  return `http://${name.includes(':') ? `[${name}]` : name}:${port}${path}`;
}
