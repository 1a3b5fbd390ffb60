import { mountPanel } from '../panel/index.js';
import type { TesseronFeature } from './provide-tesseron.js';

/**
 * Puts the inspector in the page, with the connection's state if there is a bridge. It shows in
 * any build, and whoever sees it can run the app's actions.
 *
 * ```ts
 * provideTesseron({ id: 'shop', name: 'Shop' }, ...(isDevMode() ? [withPanel()] : []));
 * ```
 */
export function withPanel(): TesseronFeature {
  return { start: (app, state$) => mountPanel(app, { state$ }) };
}
