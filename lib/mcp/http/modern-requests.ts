import {
  createMcpHandler,
  type McpHttpHandler,
  type ServerEventBus,
  type SubscriptionFilter,
} from '@modelcontextprotocol/server';
import { noop, Subscription } from 'rxjs';
import { ErrorCode, messageOf } from '../../protocol/errors.js';
import { mcpServer } from '../server.js';
import type { Service } from '../service.js';
import type { Visitor } from '../visitor.js';
import { listened$ } from '../watches.js';
import type { Exchange } from './exchange.js';
import type { Message } from './message.js';
import { Refusal } from './refusal.js';
import { visitorOf } from './visitors.js';

/** Serves the requests of 2026 clients, each of which stands alone. */
export class ModernRequests extends Subscription {
  readonly #handler: McpHttpHandler;
  readonly #listens = new Set<McpHttpHandler>();

  constructor(private readonly service: Service) {
    super(() => {
      for (const handler of [this.#handler, ...this.#listens]) handler.close().catch(noop);
    });
    this.#handler = this.#createHandler();
  }

  serve(exchange: Exchange, visitor: Visitor, message: Message): Promise<Response> {
    const handler = isListen(message) ? this.#listen(exchange, visitor, message) : this.#handler;
    return handler.fetch(exchange.request, { parsedBody: message });
  }

  /** The SDK tells every listener on a bus of every event, so each listener gets its own bus. */
  #listen(exchange: Exchange, { apps, owner }: Visitor, { id, params }: Message): McpHttpHandler {
    // The SDK has checked it by the time it subscribes.
    const wanted = params?.notifications as SubscriptionFilter | undefined;
    const uris = wanted?.resourceSubscriptions;
    try {
      exchange.add(
        this.service.subscriptions.take(owner, (Array.isArray(uris) && uris.length) || 1),
      );
    } catch (error) {
      throw new Refusal(200, messageOf(error), { id, code: ErrorCode.InternalError });
    }
    const handler = this.#createHandler({
      publish: noop,
      subscribe: (listener) => {
        const listening = listened$(apps, wanted!, this.service.settings.warn).subscribe(listener);
        return () => listening.unsubscribe();
      },
    });
    this.#listens.add(handler);
    exchange.add(() => this.#listens.delete(handler));
    return handler;
  }

  #createHandler(bus?: ServerEventBus): McpHttpHandler {
    return createMcpHandler(() => mcpServer(this.service, 'modern', { visitorOf }), {
      legacy: 'reject',
      keepAliveMs: 0,
      ...(bus && { bus }),
    });
  }
}

export const isListen = ({ method }: Message): boolean => method === 'subscriptions/listen';
