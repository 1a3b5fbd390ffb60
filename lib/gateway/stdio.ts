import type { JSONRPCMessage } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { noop, Observable, Subscription } from 'rxjs';
import * as z from 'zod/mini';
import { BoundedTransport } from './bounded-transport.js';
import { Gateway } from './gateway.js';
import { mcpServer } from './mcp-server.js';
import type { GatewaySettings } from './settings.js';

const listenParams = z.object({
  notifications: z.object({ resourceSubscriptions: z.array(z.string()) }),
});

/** Serves MCP on stdio, in whichever era the client opens. Completes when stdin closes. */
export function serveGateway$(settings: GatewaySettings): Observable<never> {
  return new Observable((subscriber) => {
    const gateway = new Gateway(settings);
    const transport = new BoundedTransport(settings.warn);
    const handle = serveStdio(({ era }) => mcpServer(gateway, era), {
      transport,
      onerror: settings.warn,
    });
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
    for (const uri of listenParams.safeParse(message.params).data?.notifications
      .resourceSubscriptions ?? [])
      listen.add(resources.watch(uri));
    end(message.id);
    listens.set(message.id, listen);
  };
}
