import { Observable, type OperatorFunction, type Subscriber, type Subscription } from 'rxjs';

interface Group<In> {
  later?: Subscriber<In>;
  output?: Subscription;
}

/** Decides on an item whose key has no group: it gives the new group's output, or nothing. */
export type OpenGroup<In, Out> = (
  first: In,
  later$: Observable<In>,
  openGroups: number,
) => Observable<Out> | undefined;

/**
 * Opens a group for a key's first item, feeds it that key's later items, and merges what the
 * groups emit. A group is forgotten when it completes, and all end with the source. `groupBy`
 * would keep a group for each stray key, and it and `mergeMap` remove one in linear time.
 */
export function demultiplex<In, Out>(
  keyOf: (item: In) => string,
  open: OpenGroup<In, Out>,
): OperatorFunction<In, Out> {
  return (source$) =>
    new Observable((merged) => {
      const groups = new Map<string, Group<In>>();

      function route(item: In): void {
        const key = keyOf(item);
        if (groups.has(key)) return groups.get(key)?.later?.next(item);
        const group: Group<In> = {};
        const later$ = new Observable<In>((later) => void (group.later = later));
        const output$ = open(item, later$, groups.size);
        if (!output$) return;
        groups.set(key, group);
        group.output = output$.subscribe({
          next: (value) => merged.next(value),
          error: (error: unknown) => merged.error(error),
          complete: () => groups.delete(key),
        });
        if (merged.closed) group.output.unsubscribe();
      }

      merged.add(() => groups.forEach((group) => group.output?.unsubscribe()));
      return source$.subscribe({
        next: route,
        error: (error: unknown) => merged.error(error),
        complete: () => merged.complete(),
      });
    });
}
