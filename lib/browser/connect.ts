import {
  defer,
  distinctUntilChanged,
  fromEvent,
  map,
  merge,
  NEVER,
  of,
  shareReplay,
  startWith,
  switchMap,
  type Observable,
} from 'rxjs';
import { internalsOf, type App } from '../core/app/app.js';
import { DEFAULT_LIMITS as limits } from '../protocol/limits.js';
import { BRIDGE_PATH } from '../tesseron/addresses.js';
import type { HostState } from '../tesseron/host/handshake.js';
import { serve$ } from '../tesseron/host/serve.js';
import { contained } from '../util/operators/contain.js';
import { reportUnknownOptions } from '../util/unknown-options.js';
import { dialBridge$, WAITING } from './dial-bridge.js';
import { sessionStore } from './session-store.js';

/**
 * False while the user has navigated away. A page in the back/forward cache is frozen with its
 * sockets open, so it would hold its pairing and answer nothing.
 */
function isCurrentPage$(): Observable<boolean> {
  if (typeof globalThis.addEventListener !== 'function') return of(true);
  return merge(fromEvent(globalThis, 'pageshow'), fromEvent(globalThis, 'pagehide')).pipe(
    map(({ type }) => type === 'pageshow'),
    startWith(true),
    distinctUntilChanged(),
  );
}

/** The options of `connect()`. */
export interface ConnectOptions {
  /** The bridge's address. Default: `/@tesseron/ws` on the page's origin. */
  readonly url?: string;
  /** Keeps the pairing across a reload, with credentials in `sessionStorage`. Default: true. */
  readonly resume?: boolean;
}

/**
 * Hosts an app in a page, through a bridge. The first subscriber connects, later ones share that
 * connection, and the last to leave disconnects. While the bridge is away, the state is `waiting`
 * and it retries. Outside a page, with no `url`, it only waits.
 *
 * ```ts
 * connect(app).subscribe((state) => {
 *   if (state.status === 'unclaimed') badge.textContent = state.claimCode;
 * });
 * ```
 */
export function connect(app: App, options: ConnectOptions = {}): Observable<HostState> {
  const { url, resume = true } = options;
  const { onError } = internalsOf(app);
  const states$ = defer(() => {
    reportUnknownOptions('connect()', options, ['url', 'resume'], onError);
    const page = (globalThis.location as Location | undefined)?.href;
    if (!globalThis.WebSocket || !(url ?? page)) return NEVER;
    const address = new URL(url ?? BRIDGE_PATH, page).href.replace(/^http/, 'ws');
    const store = resume ? sessionStore(`tesseron-rx:${app.id}`) : undefined;
    const connected$ = (): Observable<HostState> =>
      dialBridge$(address, (link) => serve$(app, link, { limits, store }), onError);
    return isCurrentPage$().pipe(
      switchMap((isCurrent) => (isCurrent ? connected$() : of(WAITING))),
    );
  }).pipe(
    startWith(WAITING),
    distinctUntilChanged(),
    shareReplay({ bufferSize: 1, refCount: true }),
  );
  return contained(states$, onError);
}
