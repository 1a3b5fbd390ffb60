export { createApp, action, resource } from '../../dist/index.js';
export { connect } from '../../dist/browser/index.js';
