export { attachBridge, type BridgeOptions } from './attach-bridge.js';
export { tesseron, type VitePlugin } from './vite-plugin.js';
