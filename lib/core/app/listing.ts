import { distinctUntilChanged, map, NEVER, startWith, type Observable } from 'rxjs';
import type { MissingScopes } from '../../protocol/errors.js';

/**
 * A list of named entries that changes. An entry stays the same object for as long as it is
 * unchanged.
 */
export interface Listing<T> {
  /** All of them. It is built when asked for, so ask once for a burst of changes. */
  readonly current: ReadonlyMap<string, T>;
  /** Hot: emits after each change. */
  readonly changed$: Observable<unknown>;
  get(name: string): T | undefined;
  /**
   * Like `current`, but with the entries that `allow` hides. After a search in this list, check the
   * hit with `get`.
   */
  readonly all: ReadonlyMap<string, T>;
  /** Why this viewer may not use an entry that they see, if they lack its scopes. */
  refusalOf?(name: string): MissingScopes | undefined;
  /** The entry of one name, now and after each change of it. */
  entry$(name: string): Observable<T | undefined>;
}

/** The value now, and after each change. It is read afresh, so no subscriber sees a stale one. */
export const follow$ = <T>(changed$: Observable<unknown>, read: () => T): Observable<T> =>
  changed$.pipe(startWith(undefined), map(read), distinctUntilChanged());

export const emptyListing = <T>(): Listing<T> => ({
  current: new Map(),
  all: new Map(),
  changed$: NEVER,
  get: () => undefined,
  entry$: () => follow$(NEVER, () => undefined),
});
