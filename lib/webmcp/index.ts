export { publish, type PublishOptions, type PublishState } from './publish.js';
