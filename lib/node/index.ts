export type { ListenOptions, ListenState } from './host/host-endpoint.js';
export { listen } from './host/listen.js';
export type { Endpoint } from './manifests/manifest.js';
export type { Claim } from './host/secrets.js';
