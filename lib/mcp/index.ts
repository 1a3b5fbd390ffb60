export { mcpHandler, type McpHandler } from './http/mcp-handler.js';
export type { McpLimits, McpOptions, ResourceMetadata } from './http/options.js';
export { serveHttp, type HttpOptions } from './http/serve-http.js';
export { serveStdio, type StdioOptions } from './stdio/serve-stdio.js';
