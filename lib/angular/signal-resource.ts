import {
  assertInInjectionContext,
  effect,
  EnvironmentInjector,
  inject,
  untracked,
  type Signal,
} from '@angular/core';
import { Observable } from 'rxjs';
import { resource, type Resource } from '../core/resources/resource.js';
import { ensure } from '../protocol/errors.js';

/** What `signalResource()` takes. */
export interface SignalResourceOptions<T> {
  readonly name: string;
  readonly description?: string;
  readonly signal: Signal<T>;
}

/**
 * A signal as a resource. A read gives its value at that moment, and a watcher hears of changes
 * as an effect does. Call it in an injection context.
 *
 * ```ts
 * expose(signalResource({ name: 'cart', signal: this.items }));
 * ```
 */
export function signalResource<T>({ signal, ...options }: SignalResourceOptions<T>): Resource<T> {
  assertInInjectionContext(signalResource);
  ensure(
    typeof signal === 'function',
    `Resource ${JSON.stringify(options.name)}`,
    'signal must be the signal itself, not its value',
  );
  // A component's own effects would stop while its view is detached.
  const injector = inject(EnvironmentInjector);
  const read = (): T => untracked(signal);

  const source = new Observable<T>((subscriber) => {
    const first = read();
    let isFirstRun = true;
    const emit = (): void => {
      try {
        const value = signal();
        if (!isFirstRun || !Object.is(value, first)) untracked(() => subscriber.next(value));
        isFirstRun = false;
      } catch (error) {
        untracked(() => subscriber.error(error));
      }
    };
    const watcher = untracked(() => effect(emit, { injector }));
    subscriber.next(first);
    return () => watcher.destroy();
  });

  return resource({ ...options, read, source });
}
