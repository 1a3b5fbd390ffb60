import { once } from 'node:events';
import { createServer } from 'node:http';
import { BehaviorSubject, ReplaySubject } from 'rxjs';
import { attachBridge } from 'tesseron-rx/bridge';
import { connect } from 'tesseron-rx/browser';
import { WebSocket } from 'ws';
import { until } from './apps.js';
import { afterTest, owned, scratchDir } from './cleanup.js';
import { attach, manifestsIn } from './sockets.js';

/** A bridge on a server of its own, stopped after the test. */
export async function startBridge(options = {}) {
  const manifestDir = scratchDir();
  const errors$ = new ReplaySubject<any>();
  const server = createServer().listen(0, '127.0.0.1');
  afterTest(() => server.close());
  const attachAgain = () =>
    owned(
      attachBridge(server, { manifestDir, onError: (error) => errors$.next(error), ...options }),
    );
  const subscription = attachAgain();
  await once(server, 'listening');
  const manifests = () => manifestsIn(manifestDir);
  return {
    server,
    subscription,
    attachAgain,
    errors$,
    manifests,
    url: `ws://127.0.0.1:${(server.address() as any).port}/@tesseron/ws`,
    endpointOf: (code) =>
      manifests().find(({ hostMintedClaim }) => hostMintedClaim.code === code).transport,
    /** Binds a bare gateway to the tab that shows the code. */
    claim(claimCode, fields?) {
      return attach({ endpoint: this.endpointOf(claimCode), claimCode }, fields);
    },
  };
}

/** Sets globals for one test. */
export function pretend(globals) {
  const original = Object.fromEntries(Object.keys(globals).map((name) => [name, globalThis[name]]));
  Object.assign(globalThis, globals);
  afterTest(() => Object.assign(globalThis, original));
}

/** Gives this process a page's WebSocket and a new tab's sessionStorage, whose Map it returns. */
export function pretendPage(storage = new Map()) {
  const sessionStorage = {
    getItem: (key) => storage.get(key) ?? null,
    setItem: (key, value) => storage.set(key, value),
  };
  pretend({ WebSocket, sessionStorage });
  return storage;
}

/** Connects an app as a page does, until `unload` or the end of the test. */
export function loadPage(app, options) {
  const state$ = new BehaviorSubject<any>(undefined);
  const subscription = owned(connect(app, options).subscribe(state$));
  const when = (status) => until(state$, (state) => state.status === status);
  return {
    state$,
    when,
    code: async () => (await when('unclaimed')).claimCode,
    unload: () => subscription.unsubscribe(),
  };
}
