import { randomUUID } from 'node:crypto';
import { Subscription } from 'rxjs';
import { PerPrincipal } from '../per-principal.js';
import type { Service } from '../service.js';
import type { Visitor } from '../visitor.js';
import type { Exchange } from './exchange.js';
import type { Message } from './message.js';
import type { McpLimits } from './options.js';
import { Refusal } from './refusal.js';
import { Session } from './session.js';

const SESSION_NOT_FOUND = -32001;

/** Serves the requests of 2025 clients. A session exists only for the principal that opened it. */
export class Sessions extends Subscription {
  /** The one that was used longest ago comes first. */
  readonly #sessions = new PerPrincipal<string, Session>();

  constructor(
    private readonly service: Service,
    private readonly limits: McpLimits,
  ) {
    super(() => this.#sessions.all().forEach((session) => session.unsubscribe()));
  }

  serve(exchange: Exchange, visitor: Visitor, message?: Message): Promise<Response> {
    const session =
      message?.method === 'initialize' ? this.#open(visitor) : this.#find(exchange, visitor);
    return session.serve(exchange, message);
  }

  #find({ request }: Exchange, { owner }: Visitor): Session {
    const id = request.headers.get('mcp-session-id');
    if (id === null && request.method === 'POST')
      throw new Refusal(400, 'The request has no Mcp-Session-Id: send initialize first');
    if (id === null)
      throw new Refusal(405, 'Without an Mcp-Session-Id, only POST is served', {
        headers: { allow: 'POST' },
      });
    const session = this.#sessions.of(owner).get(id);
    if (!session)
      throw new Refusal(
        404,
        'Session not found: it has expired, or is held by another replica. Initialize again.',
        { code: SESSION_NOT_FOUND },
      );
    this.#sessions.delete(owner, id);
    this.#sessions.set(owner, id, session);
    return session;
  }

  #open({ apps, owner }: Visitor): Session {
    this.#makeRoom(owner);
    const id = randomUUID();
    const session = new Session(id, this.service, apps, this.limits.sessionIdleMs);
    this.#sessions.set(owner, id, session);
    session.add(() => this.#sessions.delete(owner, id));
    return session;
  }

  /** Most clients leave without a DELETE, so a session with no open request gives way. */
  #makeRoom(owner: string): void {
    const sessions = this.#sessions.of(owner);
    if (sessions.size < this.limits.sessions) return;
    const idle = [...sessions.values()].find(({ isIdle }) => isIdle);
    if (!idle)
      throw new Refusal(429, `Too many open sessions: limits.sessions is ${this.limits.sessions}`);
    idle.unsubscribe();
  }
}
