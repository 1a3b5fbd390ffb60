// The client that the official suite's client scenarios drive. The last argument is the server's URL.
import { firstValueFrom } from 'rxjs';
import { mcpClient } from 'tesseron-rx/client';

const context = JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? '{}');
const client = mcpClient(process.argv.at(-1), { onElicit: () => ({ action: 'accept' }) });
const tools = await firstValueFrom(client.tools$);
const calls =
  context.toolCalls ??
  Object.keys(tools).map((name) => ({
    name,
    arguments: name === 'add_numbers' ? { a: 2, b: 3 } : {},
  }));
for (const call of calls)
  await firstValueFrom(client.call$(call.name, call.arguments)).catch(console.error);
if (process.env.MCP_CONFORMANCE_SCENARIO === 'http-standard-headers')
  await firstValueFrom(client.read$('test://example')).catch(console.error);
client.close();
