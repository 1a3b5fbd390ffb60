import { publish } from '../webmcp/index.js';
import type { TesseronFeature } from './provide-tesseron.js';

/**
 * Offers the app to the browser's own agent. Where the browser has no WebMCP, it does nothing.
 *
 * ```ts
 * provideTesseron({ id: 'shop', name: 'Shop' }, withWebMcp());
 * ```
 */
export function withWebMcp(): TesseronFeature {
  return { start: (app) => publish(app).subscribe() };
}
