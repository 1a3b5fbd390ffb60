import { Observable, type OperatorFunction, type Subscriber, type Subscription } from 'rxjs';

export interface Grouping<In, First extends In, Event, Out> {
  readonly keyOf: (item: In) => string;
  /** Whether an item asks for a group. Any other goes to its key's group, if that is open. */
  readonly opens: (item: In) => item is First;
  /** Hears of an item that gets no group, since its key is taken or `limit` groups are open. */
  readonly refuse: (first: First, reason: 'taken' | 'limit') => void;
  readonly limit: number;
  /** A group: what it emits, for its first item and its key's later ones. */
  readonly open: (first: First, later$: Observable<In>) => Observable<Event>;
  /** What a group's event is in the merged stream. */
  readonly project: (event: Event, first: First) => Out;
}

interface Group<In> {
  later?: Subscriber<In>;
  events?: Subscription;
}

/**
 * Opens a group for a key, feeds it that key's later items, and merges what the groups emit. A
 * group is forgotten when it completes, and all end with the source. `groupBy` would keep a group
 * for each stray key, and it and `mergeMap` remove one in linear time.
 */
export function demultiplex<In, First extends In, Event, Out>(
  grouping: Grouping<In, First, Event, Out>,
): OperatorFunction<In, Out> {
  const { keyOf, opens, refuse, limit, open, project } = grouping;
  return (source$) =>
    new Observable((merged) => {
      const groups = new Map<string, Group<In>>();
      const error = (cause: unknown): void => merged.error(cause);

      function route(item: In): void {
        const key = keyOf(item);
        if (!opens(item)) return groups.get(key)?.later?.next(item);
        if (groups.has(key)) return refuse(item, 'taken');
        if (groups.size >= limit) return refuse(item, 'limit');
        const group: Group<In> = {};
        groups.set(key, group);
        const later$ = new Observable<In>((later) => void (group.later = later));
        group.events = open(item, later$).subscribe({
          next: (event) => merged.next(project(event, item)),
          error,
          complete: () => groups.delete(key),
        });
        if (merged.closed) group.events.unsubscribe();
      }

      merged.add(() => groups.forEach((group) => group.events?.unsubscribe()));
      return source$.subscribe({ next: route, error, complete: () => merged.complete() });
    });
}
