import { useEffect, useInsertionEffect, useState } from 'react';
import { distinctUntilChanged, Subject } from 'rxjs';
import type { App } from '../core/app/app.js';
import { follow$ } from '../core/app/listing.js';
import { resource, type ResourceOptions } from '../core/resources/resource.js';
import { tagOf } from '../protocol/json-values.js';

/** What `useResource()` takes: the options of `resource()`, with a value in the place of a source. */
export interface UseResourceOptions<T> extends Pick<
  ResourceOptions<T>,
  'name' | 'description' | 'title' | 'uri' | 'mimeType' | 'scopes'
> {
  readonly value: T;
}

/**
 * Compares one level deep, so that a value written inline, such as `{ count }`, is not a change at
 * each render.
 */
function isShallowEqual(left: unknown, right: unknown): boolean {
  if (Object.is(left, right)) return true;
  if (tagOf(left) !== tagOf(right) || !['Object', 'Array'].includes(tagOf(left))) return false;
  const [lefts, rights] = [
    Object.entries(left as object).flat(),
    Object.entries(right as object).flat(),
  ];
  const isPlain = Array.isArray(left) || Object.getPrototypeOf(left) === Object.prototype;
  return (
    isPlain &&
    lefts.length === rights.length &&
    lefts.every((part, index) => Object.is(part, rights[index]))
  );
}

/**
 * Offers a value as a live resource while the component is mounted.
 *
 * ```ts
 * useResource(app, { name: 'count', value: count });
 * ```
 */
export function useResource<T>(app: App, { value, ...options }: UseResourceOptions<T>): void {
  const [state] = useState(() => ({ latest: value, changed$: new Subject<void>() }));
  // A read has the new value from the commit on. Watchers hear later, when they may set state.
  useInsertionEffect(() => void (state.latest = value));
  useEffect(() => state.changed$.next());
  useEffect(() => {
    const source = follow$(state.changed$, () => state.latest).pipe(
      distinctUntilChanged<T>(isShallowEqual),
    );
    const registration = app.register(resource({ ...options, source }));
    return () => registration.unsubscribe();
  }, [app, state, JSON.stringify(options)]);
}
