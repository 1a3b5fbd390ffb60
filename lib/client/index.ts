export { mcpClient, type McpClientOptions } from './mcp/mcp-client.js';
export { mount, type MountOptions } from './mount.js';
