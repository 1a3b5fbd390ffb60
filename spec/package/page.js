export * from '../../dist/index.js';
export * from '../../dist/browser/index.js';
