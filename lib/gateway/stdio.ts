import { ProtocolErrorCode, type JSONRPCMessage } from '@modelcontextprotocol/server';
import { serveStdio, StdioServerTransport } from '@modelcontextprotocol/server/stdio';
import { noop, Observable, Subscription } from 'rxjs';
import * as z from 'zod/mini';
import { Gateway } from './gateway.js';
import { mcpServer } from './mcp-server.js';
import { jsonBytes, MAX_MESSAGE_BYTES, tooLarge } from './message-size.js';
import type { GatewaySettings } from './settings.js';

const listenParams = z.object({ notifications: z.object({ resourceSubscriptions: z.array(z.string()) }) });

/** Whatever an app sends, no message may be so large that the client closes the connection. */
class BoundedTransport extends StdioServerTransport {
  override send(message: JSONRPCMessage): Promise<void> {
    const bytes = jsonBytes(message);
    if (bytes <= MAX_MESSAGE_BYTES) return super.send(message);
    const error = tooLarge('The message', bytes);
    if ('method' in message) return Promise.reject(error);
    return super.send({
      jsonrpc: '2.0',
      id: message.id,
      error: { code: ProtocolErrorCode.InternalError, message: error.message },
    });
  }
}

/** Serves MCP on stdio, in whichever era the client opens. Completes when stdin closes. */
export function serveGateway$(settings: GatewaySettings): Observable<never> {
  return new Observable((subscriber) => {
    const gateway = new Gateway(settings);
    const transport = new BoundedTransport();
    const handle = serveStdio(({ era }) => mcpServer(gateway, era), { transport, onerror: settings.warn });
    const { onmessage, onclose } = transport;
    const followListens = listenFollower(gateway);
    transport.onmessage = (message) => {
      onmessage?.(message);
      followListens(message);
    };
    transport.onclose = () => {
      onclose?.();
      subscriber.complete();
    };
    subscriber.add(gateway);
    return () => void handle.close().catch(noop);
  });
}

/** The SDK answers a modern `subscriptions/listen` by itself, so the wire is the only place to learn which URIs are wanted. */
function listenFollower({ resources }: Gateway): (message: JSONRPCMessage) => void {
  const listens = new Map<unknown, Subscription>();
  const end = (id: unknown): void => {
    listens.get(id)?.unsubscribe();
    listens.delete(id);
  };
  return (message) => {
    if (!('method' in message)) return;
    if (message.method === 'notifications/cancelled') return end(message.params?.requestId);
    if (message.method !== 'subscriptions/listen' || !('id' in message)) return;
    const listen = new Subscription();
    for (const uri of listenParams.safeParse(message.params).data?.notifications.resourceSubscriptions ?? [])
      listen.add(resources.watch(uri));
    end(message.id);
    listens.set(message.id, listen);
  };
}
