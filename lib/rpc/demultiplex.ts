import { filter, type MonoTypeOperatorFunction, type NextObserver } from 'rxjs';

/**
 * Hands each call to the open group of its invocation id, and passes on the calls that have none.
 * Unlike `groupBy`, it opens no group by itself, so a stray id costs nothing; and a Map finds or removes one in constant time.
 */
export function demultiplex<C extends { params: object }>(
  groups: ReadonlyMap<string, NextObserver<C>>,
): MonoTypeOperatorFunction<C> {
  return filter((call) => {
    const group = groups.get((call.params as { invocationId: string }).invocationId);
    group?.next(call);
    return !group;
  });
}
