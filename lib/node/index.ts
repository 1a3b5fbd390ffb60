export type { ListenOptions, ListenState } from './host-endpoint.js';
export { listen } from './listen.js';
export type { Endpoint } from './manifest.js';
export type { Claim } from './secrets.js';
