import { distinctUntilChanged, fromEvent, map, merge, of, startWith, type Observable } from 'rxjs';

/**
 * False while the user has navigated away. A page in the back/forward cache is frozen with its
 * sockets open, so it would hold its pairing and answer nothing.
 */
export function isCurrentPage$(): Observable<boolean> {
  if (typeof globalThis.addEventListener !== 'function') return of(true);
  return merge(fromEvent(globalThis, 'pageshow'), fromEvent(globalThis, 'pagehide')).pipe(
    map(({ type }) => type === 'pageshow'),
    startWith(true),
    distinctUntilChanged(),
  );
}
