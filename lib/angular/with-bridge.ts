import { isDevMode } from '@angular/core';
import { connect, type ConnectOptions } from '../browser/connect.js';
import type { TesseronFeature } from './provide-tesseron.js';

/** The options of `withBridge()`. */
export interface WithBridgeOptions extends ConnectOptions {
  /** Default: only in development, since a deployed site has no bridge. */
  readonly enabled?: boolean;
}

/**
 * Connects the app to the dev server's bridge, for agents that come through the gateway.
 *
 * ```ts
 * provideTesseron({ id: 'shop', name: 'Shop' }, withBridge());
 * ```
 */
export function withBridge({ enabled, ...options }: WithBridgeOptions = {}): TesseronFeature {
  return { connect: (app) => ((enabled ?? isDevMode()) ? connect(app, options) : undefined) };
}
