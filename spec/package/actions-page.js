export { createApp, action } from '../../dist/index.js';
export { connect } from '../../dist/browser/index.js';
