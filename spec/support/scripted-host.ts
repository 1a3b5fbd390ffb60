import { randomUUID } from 'node:crypto';
import { on, once } from 'node:events';
import { mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { WebSocketServer } from 'ws';
import { request } from './apps.js';
import { afterTest, scratchDir } from './cleanup.js';
import { rawUnixSocket, rawWebSocket } from './sockets.js';

/** A host that is only a socket and a manifest, and shares no code with the runtime. */
export async function scriptedHost(
  manifestDir,
  { kind = 'ws', id = 'scripted', manifest = {} } = {},
) {
  const path = join(scratchDir(), 'sock');
  const server: any =
    kind === 'ws'
      ? new WebSocketServer({ host: '127.0.0.1', port: 0 })
      : createServer().listen(path);
  const connections = on(server, 'connection');
  await once(server, 'listening');
  const instanceId = `inst-${randomUUID()}`;
  const file = join(manifestDir, `${instanceId}.json`);
  const transport =
    kind === 'ws' ? { kind, url: `ws://127.0.0.1:${server.address().port}/` } : { kind, path };
  mkdirSync(manifestDir, { recursive: true });
  writeFileSync(
    `${file}.tmp`,
    JSON.stringify({
      version: 2,
      instanceId,
      appName: 'Scripted',
      addedAt: Date.now(),
      transport,
      ...manifest,
    }),
  );
  renameSync(`${file}.tmp`, file);
  afterTest(() => {
    rmSync(file);
    server.close();
  });

  /** The next gateway to dial. `greet` sends a hello or a resume, and gives the answer. */
  return async function accept() {
    const [socket, upgrade] = (await connections.next()).value;
    const peer = kind === 'ws' ? rawWebSocket(socket) : rawUnixSocket(socket);
    const capabilities = {
      streaming: true,
      subscriptions: true,
      sampling: true,
      elicitation: true,
    };
    const hello = {
      protocolVersion: '1.1.0',
      app: { id, name: 'Scripted', origin: 'unknown' },
      actions: [],
      resources: [],
      capabilities,
    };
    return {
      ...peer,
      offered: upgrade?.headers['sec-websocket-protocol'],
      greet(fields: any = {}) {
        peer.send(
          request('greeting', fields.resumeToken ? 'tesseron/resume' : 'tesseron/hello', {
            ...hello,
            ...fields,
          }),
        );
        return peer.find((frame) => frame.id === 'greeting');
      },
      nextInvoke: () => peer.find(({ method }) => method === 'actions/invoke'),
      answer: ({ id, params }, output) =>
        peer.send({ jsonrpc: '2.0', id, result: { invocationId: params.invocationId, output } }),
    };
  };
}

export const described = (name, fields = {}) => ({
  name,
  description: '',
  inputSchema: { type: 'object' },
  ...fields,
});
