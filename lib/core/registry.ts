import { distinctUntilChanged, map, startWith, Subject, type Observable } from 'rxjs';

/** Named things that come and go. Of one name, the newest live registration counts. */
export interface Registry<T> {
  current: ReadonlyMap<string, T>;
  /** The listing now, and after each change. It is read afresh, so a change made by an earlier subscriber is never undone. */
  readonly listing$: Observable<ReadonlyMap<string, T>>;
  /** Returns the function that withdraws them. */
  add(items: readonly T[]): () => void;
}

export function createRegistry<T extends { readonly name: string }>(): Registry<T> {
  const registrations = new Set<readonly T[]>();
  const changed$ = new Subject<void>();
  const registry: Registry<T> = {
    current: new Map(),
    listing$: changed$.pipe(
      startWith(undefined),
      map(() => registry.current),
      distinctUntilChanged(),
    ),
    add(items) {
      registrations.add(items);
      refresh();
      return () => {
        registrations.delete(items);
        refresh();
      };
    },
  };

  function refresh(): void {
    const { current } = registry;
    const next = new Map([...registrations].flat().map((item) => [item.name, item]));
    if (next.size === current.size && [...next].every(([name, item]) => current.get(name) === item))
      return;
    registry.current = next;
    changed$.next();
  }

  return registry;
}
