import {
  defer,
  distinctUntilChanged,
  endWith,
  mergeMap,
  NEVER,
  repeat,
  startWith,
  tap,
  timer,
  type Observable,
} from 'rxjs';
import { internalsOf, type App } from '../core/app.js';
import { contained } from '../util/contain.js';
import type { HostState } from '../host/handshake.js';
import { serve$ } from '../host/serve.js';
import { BRIDGE_PATH } from '../protocol/addresses.js';
import { DEFAULT_LIMITS as limits } from '../protocol/limits.js';
import { pageLink$ } from './page-link.js';
import { sessionStore } from './session-store.js';

/** The options of `connect()`. */
export interface ConnectOptions {
  /** The bridge's address. Default: `/@tesseron/ws` on the page's origin. */
  readonly url?: string;
  /** Keeps the pairing across a reload, with credentials in `sessionStorage`. Default: true. */
  readonly resume?: boolean;
}

const FIRST_RETRY_MS = 100;
const LONGEST_RETRY_MS = 5000;
const WAITING: HostState = { status: 'waiting' };

/**
 * Hosts an app in a page, through a bridge. It is cold: subscribing connects, and unsubscribing disconnects.
 * While the bridge is away, the state is `waiting` and it retries. Outside a page, with no `url`, it only waits.
 */
export function connect(
  app: App,
  { url, resume = true }: ConnectOptions = {},
): Observable<HostState> {
  const { onError } = internalsOf(app);
  const states$ = defer(() => {
    const page = (globalThis.location as Location | undefined)?.href;
    if (!globalThis.WebSocket || !(url ?? page)) return NEVER;
    const address = new URL(url ?? BRIDGE_PATH, page).href.replace(/^http/, 'ws');
    const store = resume ? sessionStore(`tesseron-rx:${app.id}`) : undefined;
    let failures = 0;
    // The timer lets a subscription that ends in its own tick, as under strict modes, open no socket at all.
    return defer(() =>
      timer(failures++ && Math.min(FIRST_RETRY_MS * 2 ** (failures - 2), LONGEST_RETRY_MS)),
    ).pipe(
      mergeMap(() => pageLink$(address, limits, onError)),
      mergeMap((link) => serve$(app, link, { limits, store })),
      tap(() => (failures = 1)),
      endWith(WAITING),
      repeat(),
    );
  });
  return contained(states$.pipe(startWith(WAITING), distinctUntilChanged()), onError);
}
