import type { JSONRPCMessage, Server } from '@modelcontextprotocol/server';
import { merge, noop, Subscription } from 'rxjs';
import { OnceSubject } from '../../util/once-subject.js';
import { expiry } from '../expiry.js';
import type { LegacyNotices } from '../legacy-notices.js';
import { legacyServer } from '../server.js';
import type { Service } from '../service.js';
import type { ServedApps } from '../settings.js';
import type { Visitor } from '../visitor.js';
import { ACCEPTED, type Answer, type Exchange } from './exchange.js';
import { Reply } from './reply.js';
import { SessionTransport } from './session-transport.js';

/** The session of one 2025 client. It ends by itself when it has been idle for too long. */
export class Session extends Subscription {
  readonly #transport: SessionTransport;
  readonly #notices: LegacyNotices;
  readonly #connected: Promise<void>;
  readonly #ended$ = new OnceSubject<void>();
  #openRequests = 0;
  #idle = Subscription.EMPTY;

  constructor(
    id: string,
    private readonly service: Service,
    apps: ServedApps,
    private readonly idleMs: number,
  ) {
    super(() => this.#idle.unsubscribe());
    const transport = (this.#transport = new SessionTransport(id));
    const { server, notices } = legacyServer(service, apps, {
      visitorOf: ({ mcpReq }) => transport.visitorOf(mcpReq.id),
    });
    server.oninitialized = () => spendRequestId(server);
    this.#notices = notices;
    this.#connected = server.connect(transport);
    this.add(() => this.#ended$.next());
    this.add(() => void server.close().catch(noop));
  }

  get isIdle(): boolean {
    return this.#openRequests === 0;
  }

  async post(exchange: Exchange, visitor: Visitor, messages: JSONRPCMessage[]): Promise<Answer> {
    this.#keepOpenFor(exchange);
    const ids = messages.flatMap((message) =>
      'method' in message && 'id' in message ? message.id : [],
    );
    const reply = ids.length > 0 ? this.#replyTo(exchange) : undefined;
    const dropped$ = merge(exchange.dropped$, this.#ended$);
    if (reply) this.#transport.expect(ids, { ...visitor, dropped$ }, reply);
    await this.#connected;
    for (const message of messages) this.#transport.receive(message);
    return reply?.answer ?? ACCEPTED;
  }

  /** A newer stream takes over, since the client may have lost the older one unnoticed. */
  listen(exchange: Exchange, { apps }: Visitor): Promise<Answer> {
    this.#keepOpenFor(exchange);
    this.#transport.standalone?.end();
    const reply = (this.#transport.standalone = this.#replyTo(exchange));
    this.#notices.resume(apps);
    exchange.add(() => this.#notices.pause());
    return reply.answer;
  }

  /** A stream from the start, so that the client knows its request has arrived. */
  #replyTo(exchange: Exchange): Reply {
    const headers = { 'mcp-session-id': this.#transport.sessionId };
    const reply = new Reply(exchange, this.service.settings.warn, headers);
    reply.keepAlive();
    return reply;
  }

  #keepOpenFor(exchange: Exchange): void {
    this.#openRequests++;
    this.#idle.unsubscribe();
    exchange.add(() => {
      if (--this.#openRequests === 0 && !this.closed)
        this.#idle = expiry(this.idleMs, () => this.unsubscribe());
    });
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
