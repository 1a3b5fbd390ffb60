import type { EventEmitter } from 'node:events';
import { attachBridge, type BridgeOptions } from './attach-bridge.js';

/** As much of Vite's plugin type as the bridge uses, so that Vite need not be installed. */
export interface VitePlugin {
  readonly name: string;
  readonly apply: 'serve';
  configureServer(server: {
    httpServer: EventEmitter | null;
    config: { logger: { warn(message: string): void } };
  }): void;
}

/**
 * A Vite plugin that attaches the bridge to the dev server. It does nothing in a build.
 *
 * ```ts
 * export default defineConfig({ plugins: [tesseron()] });
 * ```
 */
export function tesseron(options?: BridgeOptions): VitePlugin {
  return {
    name: 'tesseron-rx',
    apply: 'serve',
    configureServer({ httpServer, config }) {
      if (httpServer) attachBridge(httpServer, options);
      else
        config.logger.warn(
          'tesseron-rx: in middleware mode, call attachBridge() with your own server',
        );
    },
  };
}
