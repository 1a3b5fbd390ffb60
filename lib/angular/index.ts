export { expose } from './expose.js';
export { fillForm } from './fill-form.js';
export {
  injectTesseron,
  provideTesseron,
  type Tesseron,
  type TesseronFeature,
} from './provide-tesseron.js';
export type { RecentCall } from './recent-calls.js';
export { signalResource, type SignalResourceOptions } from './signal-resource.js';
export { trackHttp } from './track-http.js';
export { withBridge, type WithBridgeOptions } from './with-bridge.js';
export { withPanel, type WithPanelOptions } from './with-panel.js';
export { withWebMcp } from './with-web-mcp.js';
