import {
  DestroyRef,
  inject,
  InjectionToken,
  makeEnvironmentProviders,
  NgZone,
  PLATFORM_ID,
  provideEnvironmentInitializer,
  signal,
  untracked,
  type EnvironmentProviders,
  type Signal,
} from '@angular/core';
import { Subscription, type Observable } from 'rxjs';
import { createApp, internalsOf, type App, type AppOptions } from '../core/app/app.js';
import { ensure } from '../protocol/errors.js';
import type { HostState } from '../tesseron/host/handshake.js';
import { attempt } from '../util/operators/contain.js';
import { recentCalls, type RecentCall } from './recent-calls.js';

/** What `injectTesseron()` gives. */
export interface Tesseron {
  readonly app: App;
  /** The connection to the bridge. With no bridge, it stays `waiting`. */
  readonly state: Signal<HostState>;
  /** The newest 50 calls, newest first. */
  readonly calls: Signal<readonly RecentCall[]>;
}

/** What `withBridge()`, `withWebMcp()` and `withPanel()` give, for `provideTesseron()`. */
export interface TesseronFeature {
  /** Gives the app's connection, if this feature makes one. */
  readonly connect?: (app: App) => Observable<HostState> | undefined;
  readonly start?: (app: App, state$: Observable<HostState> | undefined) => Subscription;
}

const TESSERON = /* @__PURE__ */ new InjectionToken<Tesseron>('Tesseron');

/**
 * Gives an Angular application its Tesseron app. The features start with the application and
 * end with it. On a server, none starts.
 *
 * ```ts
 * bootstrapApplication(Shell, {
 *   providers: [provideTesseron({ id: 'shop', name: 'Shop' }, withBridge(), withWebMcp())],
 * });
 * ```
 */
export function provideTesseron(
  options: AppOptions,
  ...features: TesseronFeature[]
): EnvironmentProviders {
  ensure(
    features.every((feature) => feature?.connect ?? feature?.start),
    'provideTesseron',
    'a feature is what withBridge(), withWebMcp() or withPanel() returns',
  );
  return makeEnvironmentProviders([
    { provide: TESSERON, useFactory: () => createTesseron(options, features) },
    provideEnvironmentInitializer(injectTesseron),
  ]);
}

/**
 * The app, and what agents are doing with it as signals. Call it in an injection context.
 *
 * ```ts
 * readonly state = injectTesseron().state;
 * ```
 */
export function injectTesseron(): Tesseron {
  const tesseron = inject(TESSERON, { optional: true });
  ensure(tesseron, 'No Tesseron app', "add provideTesseron() to the application's providers");
  return tesseron;
}

function createTesseron(options: AppOptions, features: readonly TesseronFeature[]): Tesseron {
  const app = createApp(options);
  const lifetime = new Subscription();
  inject(DestroyRef).onDestroy(() => lifetime.unsubscribe());

  function follow<T>(source$: Observable<T> | undefined, initial: T): Signal<T> {
    const latest = signal(initial);
    lifetime.add(source$?.subscribe((value) => untracked(() => latest.set(value))));
    return latest.asReadonly();
  }

  const active = inject(PLATFORM_ID) === 'server' ? [] : features;
  // In Angular's zone, a socket would trigger change detection, and a retry would delay stability.
  return inject(NgZone).runOutsideAngular(() => {
    const calls = follow(app.events$.pipe(recentCalls()), []);
    const state$ = active.map((feature) => feature.connect?.(app)).find(Boolean);
    const state = follow(state$, { status: 'waiting' });
    for (const { start } of active)
      attempt(() => lifetime.add(start?.(app, state$)), internalsOf(app).onError);
    return { app, state, calls };
  });
}
