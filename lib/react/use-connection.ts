import { useEffect, useState } from 'react';
import { ReplaySubject, share, timer, type Observable } from 'rxjs';
import { connect, type ConnectOptions } from '../browser/connect.js';
import { internalsOf, type App, type AppInternals } from '../core/app/app.js';
import type { HostState } from '../tesseron/host/handshake.js';
import { memoize } from '../util/memoize.js';

/** An app's connections, by their options. All components that ask for one share it. */
const connectionsOf = memoize((_: AppInternals) => new Map<string, Observable<HostState>>());

/**
 * Connects the app to the dev server's bridge while the component is mounted, and gives the state.
 * On a server it stays `waiting`.
 *
 * ```ts
 * const state = useConnection(app);
 * ```
 */
export function useConnection(app: App, { url, resume }: ConnectOptions = {}): HostState {
  const [state, setState] = useState<HostState>({ status: 'waiting' });
  useEffect(() => {
    const connections = connectionsOf(internalsOf(app));
    const key = JSON.stringify([url, resume]);
    // StrictMode unmounts and mounts again at once, which must not drop the connection.
    const state$ =
      connections.get(key) ??
      connect(app, { url, resume }).pipe(
        share({ connector: () => new ReplaySubject(1), resetOnRefCountZero: () => timer(0) }),
      );
    connections.set(key, state$);
    const subscription = state$.subscribe(setState);
    return () => subscription.unsubscribe();
  }, [app, url, resume]);
  return state;
}
