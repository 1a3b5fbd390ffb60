// The same work as a tool of the MCP SDK, with no gateway and no app behind it.
import { McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { input, work } from './work.js';

serveStdio(() => {
  const server = new McpServer({ name: 'direct', version: '1.0.0' });
  server.registerTool('bench__plain', { inputSchema: input }, (value) => {
    const output = work(value);
    return { content: [{ type: 'text', text: JSON.stringify(output) }], structuredContent: output };
  });
  return server;
});
