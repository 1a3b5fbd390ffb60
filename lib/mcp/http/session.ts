import {
  WebStandardStreamableHTTPServerTransport,
  type RequestId,
  type Server,
} from '@modelcontextprotocol/server';
import { noop, Subscription } from 'rxjs';
import { ErrorCode } from '../../protocol/errors.js';
import { expiry } from '../expiry.js';
import type { LegacyNotices } from '../legacy-notices.js';
import { legacyServer } from '../server.js';
import type { Service } from '../service.js';
import type { ServedApps } from '../settings.js';
import type { Exchange } from './exchange.js';
import type { Message } from './message.js';
import { visitorOf } from './visitors.js';

/** The session of one 2025 client. It ends on a DELETE, or when it has been idle for too long. */
export class Session extends Subscription {
  readonly #transport: WebStandardStreamableHTTPServerTransport;
  readonly #notices: LegacyNotices;
  readonly #connected: Promise<void>;
  #openRequests = 0;
  #idle = Subscription.EMPTY;

  constructor(
    id: string,
    service: Service,
    apps: ServedApps,
    private readonly idleMs: number,
  ) {
    super(() => this.#idle.unsubscribe());
    this.#transport = new WebStandardStreamableHTTPServerTransport({
      sessionIdGenerator: () => id,
      keepAliveMs: 0,
    });
    this.#transport.onclose = () => this.unsubscribe();
    const { server, notices } = legacyServer(service, apps, { visitorOf });
    server.oninitialized = () => spendRequestId(server);
    this.#notices = notices;
    this.#connected = server.connect(this.#transport);
    this.add(() => void server.close().catch(noop));
  }

  get isIdle(): boolean {
    return this.#openRequests === 0;
  }

  async serve(exchange: Exchange, message?: Message): Promise<Response> {
    const { request } = exchange;
    this.#keepOpenFor(exchange);
    await this.#connected;
    const response = await this.#transport.handleRequest(request, { parsedBody: message });
    // Its `initialize` was refused, so no client knows of it.
    if (this.#transport.sessionId === undefined) this.unsubscribe();
    if (request.method === 'GET' && response.ok) {
      this.#notices.resume();
      exchange.add(() => this.#notices.pause());
    }
    // Once the call has withdrawn its questions, which go on the same stream.
    if (message?.method === 'notifications/cancelled' && response.ok)
      setImmediate(() => this.#endCancelled(message.params?.requestId as RequestId));
    return response;
  }

  #keepOpenFor(exchange: Exchange): void {
    this.#openRequests++;
    this.#idle.unsubscribe();
    exchange.add(() => {
      if (--this.#openRequests === 0 && !this.closed)
        this.#idle = expiry(this.idleMs, () => this.unsubscribe());
    });
  }

  /** A cancelled request gets no answer, yet the transport holds on to it until it has seen one. */
  #endCancelled(id: RequestId): void {
    const error = { code: ErrorCode.Cancelled, message: 'Cancelled' };
    this.#transport.closeSSEStream(id);
    this.#transport.send({ jsonrpc: '2.0', id, error }).catch(noop);
  }
}

/**
 * The 1.x client ignores the cancellation of request 0, so no question may get that id. The client
 * has no stream open yet, so this one goes nowhere.
 */
function spendRequestId(server: Server): void {
  const withdrawal = new AbortController();
  server.request({ method: 'ping' }, { signal: withdrawal.signal }).catch(noop);
  withdrawal.abort();
}
