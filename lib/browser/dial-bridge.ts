import {
  catchError,
  defer,
  EMPTY,
  endWith,
  mergeMap,
  repeat,
  tap,
  timer,
  type Observable,
} from 'rxjs';
import type { OnError } from '../protocol/errors.js';
import { DEFAULT_LIMITS } from '../protocol/limits.js';
import { EXPLAIN_QUERY } from '../tesseron/addresses.js';
import type { HostState } from '../tesseron/host/handshake.js';
import type { Link } from '../tesseron/peer.js';
import { pageLink$ } from './page-link.js';

const FIRST_RETRY_MS = 100;
const LONGEST_RETRY_MS = 5000;

export const WAITING: HostState = { status: 'waiting' };

const retryDelay = (failures: number): number =>
  failures && Math.min(FIRST_RETRY_MS * 2 ** (failures - 1), LONGEST_RETRY_MS);

/** Serves one connection to the bridge after another, and is `waiting` between them. */
export function dialBridge$(
  address: string,
  serve$: (link: Link) => Observable<HostState>,
  onError: OnError,
): Observable<HostState> {
  const askingWhy = `${address}${address.includes('?') ? '&' : '?'}${EXPLAIN_QUERY}`;
  let failures = 0;
  let wasRefused = false;
  const reportRefusal = (error: unknown): Observable<never> => {
    if (!wasRefused) onError(error);
    wasRefused = true;
    return EMPTY;
  };
  // Only every third try asks why, since another maker's bridge may not take the query.
  const nextAddress = (): string => (failures % 3 === 2 && !wasRefused ? askingWhy : address);
  // The timer lets a subscription that ends in its own tick, as in strict modes, open no socket.
  return defer(() => timer(retryDelay(failures))).pipe(
    mergeMap(() => pageLink$(nextAddress(), DEFAULT_LIMITS, onError)),
    catchError(reportRefusal),
    mergeMap(serve$),
    tap({ next: () => (failures = 0), complete: () => failures++ }),
    endWith(WAITING),
    repeat(),
  );
}
