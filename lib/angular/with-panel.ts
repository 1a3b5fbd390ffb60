import { mountPanel } from '../panel/index.js';
import type { TesseronFeature } from './provide-tesseron.js';

/**
 * Puts the inspector in the page, with the connection's state if there is a bridge.
 *
 * ```ts
 * provideTesseron({ id: 'shop', name: 'Shop' }, withBridge(), withPanel());
 * ```
 */
export function withPanel(): TesseronFeature {
  return { start: (app, state$) => mountPanel(app, { state$ }) };
}
