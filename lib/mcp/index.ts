export type { Backplane } from './backplane/backplane.js';
export type { McpOptions, ResourceMetadata } from './http/options.js';
export type { McpLimits } from './limits.js';
export { mcpHandler, type McpHandler } from './mcp-handler.js';
export { serveHttp, type HttpOptions } from './node/serve-http.js';
export { serveStdio, type StdioOptions } from './node/serve-stdio.js';
export { mcpSession, type McpSessionOptions } from './own-server.js';
