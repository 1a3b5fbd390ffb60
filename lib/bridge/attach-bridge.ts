import type { EventEmitter } from 'node:events';
import type { IncomingMessage } from 'node:http';
import type { Duplex } from 'node:stream';
import { Subscription } from 'rxjs';
import { WebSocketServer } from 'ws';
import { webSocketLink, webSocketSettings } from '../node/sockets/websocket-link.js';
import { ensure } from '../protocol/errors.js';
import { resolveLimits, type Limits } from '../protocol/limits.js';
import { BRIDGE_PATH } from '../tesseron/addresses.js';
import { acceptHost } from '../tesseron/agent/accept-host.js';
import { fromHost } from '../tesseron/from-host.js';
import { createPeer } from '../tesseron/peer.js';
import { containedReporter } from '../util/operators/contain.js';
import { reportUnknownOptions } from '../util/unknown-options.js';
import { declineUpgrade } from './decline-upgrade.js';
import { pageGuard } from './page-guard.js';
import { pageRefuser } from './refuse-page.js';
import { Tabs } from './tabs.js';

/** The options of `attachBridge()` and of the Vite plugin. */
export interface BridgeOptions {
  /** Origins that may connect, besides loopback. The browser must still run on this machine. */
  readonly allowedOrigins?: readonly string[];
  /** How long a tab that is gone keeps its pairing, unless another serves. Default: 60,000 ms. */
  readonly tabTtlMs?: number;
  /** How many tabs are kept. The one that has been gone longest makes room. Default: 100. */
  readonly maxTabs?: number;
  /** Where the manifests go, or `false` for none. Default: `~/.tesseron/instances`. */
  readonly manifestDir?: string | false;
  readonly limits?: Partial<Limits>;
  /** Hears faults that have no caller to fail. Default: a warning on the console. */
  readonly onError?: (error: unknown) => void;
}

const OPTIONS = [
  'allowedOrigins',
  'tabTtlMs',
  'maxTabs',
  'manifestDir',
  'limits',
  'onError',
] as const;

/**
 * Lets the pages of an HTTP or HTTPS server `connect` at `/@tesseron/ws`, and gives each tab its
 * own claim and manifest. Other upgrades are left alone. Unsubscribe before closing the server,
 * whose `close()` waits for the pages' sockets.
 *
 * ```ts
 * const bridge = attachBridge(createServer().listen(8080, '127.0.0.1'));
 * ```
 */
export function attachBridge(httpServer: EventEmitter, options: BridgeOptions = {}): Subscription {
  const { allowedOrigins = [], tabTtlMs = 60_000, maxTabs = 100, manifestDir } = options;
  ensure(tabTtlMs >= 0, 'tabTtlMs', 'it must be a number of milliseconds');
  ensure(maxTabs >= 1, 'maxTabs', 'it must be 1 or more');
  const onError = containedReporter(options.onError);
  reportUnknownOptions('The bridge', options, OPTIONS, onError);
  const refuse = pageRefuser(onError);
  const limits = resolveLimits(options.limits);
  const reasonToRefuse = pageGuard(allowedOrigins);
  const webSockets = new WebSocketServer({ ...webSocketSettings(limits), noServer: true });
  const tabs = new Tabs({ tabTtlMs, maxTabs, manifestDir, limits, onError });
  const bridge = new Subscription();

  function onUpgrade(request: IncomingMessage, socket: Duplex, head: Buffer): void {
    if (request.url?.split('?', 1)[0] !== BRIDGE_PATH) {
      if (httpServer.listenerCount('upgrade') === 1)
        declineUpgrade(httpServer, request, socket, head);
      return;
    }
    const reason = reasonToRefuse(request);
    if (reason) return refuse(request, socket, head, reason);
    webSockets.handleUpgrade(request, socket, head, (webSocket) => {
      const page = createPeer(
        webSocketLink(webSocket, socket, { end: 'agent', limits, onError }),
        fromHost,
        limits,
        onError,
      );
      bridge.add(
        acceptHost(page, (greeting) => tabs.admit$(page, greeting)).subscribe({ error: onError }),
      );
    });
  }

  const stop = (): void => bridge.unsubscribe();
  httpServer.on('upgrade', onUpgrade).on('close', stop);
  bridge.add(() => httpServer.off('upgrade', onUpgrade).off('close', stop));
  bridge.add(tabs);
  return bridge;
}
