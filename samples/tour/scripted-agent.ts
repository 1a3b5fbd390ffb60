import { fileURLToPath } from 'node:url';
import { Client, type JSONRPCMessage } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';

const CLI = fileURLToPath(new URL('../../lib/cli/main.ts', import.meta.url));

/** A real MCP client on a real gateway. Only its model and its user are scripted. */
export async function startScriptedAgent(
  home: string,
  onFrame: (frame: JSONRPCMessage, isInbound: boolean) => void,
): Promise<Client> {
  const client = new Client(
    { name: 'tour', title: 'Scripted agent', version: '1.0.0' },
    { capabilities: { sampling: {}, elicitation: { form: {} } } },
  );
  client.setRequestHandler('elicitation/create', ({ params }) => {
    const asksForText = 'requestedSchema' in params && 'text' in params.requestedSchema.properties;
    return asksForText
      ? { action: 'accept', content: { text: 'Buy oat milk' } }
      : { action: 'accept' };
  });
  client.setRequestHandler('sampling/createMessage', () => ({
    model: 'scripted',
    role: 'assistant',
    content: { type: 'text', text: '```json\n{ "items": ["Book a train", "Pack a bag"] }\n```' },
  }));

  const transport = new StdioClientTransport({
    command: process.execPath,
    args: ['--import', import.meta.resolve('tsx'), CLI, 'gateway'],
    env: { HOME: home, USERPROFILE: home },
  });
  await client.connect(transport);
  const { onmessage } = transport;
  const send = transport.send.bind(transport);
  transport.onmessage = (frame) => {
    onFrame(frame, true);
    onmessage?.(frame);
  };
  transport.send = (frame) => {
    onFrame(frame, false);
    return send(frame);
  };
  return client;
}
