export { useAction } from './use-action.js';
export { useConnection } from './use-connection.js';
export { useResource, type UseResourceOptions } from './use-resource.js';
