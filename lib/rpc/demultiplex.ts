import { Observable, type OperatorFunction, type Subscriber, type Subscription } from 'rxjs';

export interface Grouping<In, First extends In, Event, Out> {
  readonly keyOf: (item: In) => unknown;
  /** Whether an item asks for a group. Any other goes to its key's group, if that is open. */
  readonly opens: (item: In) => item is First;
  readonly limit: number;
  /** What is emitted for an item that gets no group: its key is taken, or `limit` groups are open. */
  readonly refusal: (first: First, reason: 'taken' | 'limit') => Out;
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
 *
 * The source must not emit while it is emitting: a peer that may answer at once needs a `drainQueue`.
 */
export function demultiplex<In, First extends In, Event, Out>(
  grouping: Grouping<In, First, Event, Out>,
): OperatorFunction<In, Out> {
  const { keyOf, opens, refusal, limit, open, project } = grouping;

  return (source$) =>
    new Observable((merged) => {
      const groups = new Map<unknown, Group<In>>();
      const error = (cause: unknown): void => merged.error(cause);

      function route(item: In): void {
        const key = keyOf(item);
        if (!opens(item)) return groups.get(key)?.later?.next(item);
        if (groups.has(key)) return merged.next(refusal(item, 'taken'));
        if (groups.size >= limit) return merged.next(refusal(item, 'limit'));

        const group: Group<In> = {};
        const later$ = new Observable<In>((later) => {
          group.later = later;
        });
        const events = open(item, later$).subscribe({
          next: (event) => merged.next(project(event, item)),
          error,
          complete: () => group.events && groups.delete(key),
        });
        group.events = events;
        if (merged.closed) events.unsubscribe();
        // Most groups have ended by now, and need no entry.
        if (!events.closed) groups.set(key, group);
      }

      merged.add(() => groups.forEach((group) => group.events?.unsubscribe()));
      return source$.subscribe({ next: route, error, complete: () => merged.complete() });
    });
}
