import { randomUUID } from 'node:crypto';
import {
  isInitializeRequest,
  SUPPORTED_PROTOCOL_VERSIONS,
  type JSONRPCMessage,
} from '@modelcontextprotocol/server';
import { Subscription } from 'rxjs';
import { ErrorCode } from '../../protocol/errors.js';
import { PerPrincipal } from '../per-principal.js';
import type { Service } from '../service.js';
import type { Visitor } from '../visitor.js';
import type { Answer, Exchange, Incoming } from './exchange.js';
import type { Message } from './message.js';
import type { McpLimits } from './options.js';
import { Refusal } from './refusal.js';
import { Session } from './session.js';

const SESSION_NOT_FOUND = -32001;

function assertRevision({ header }: Incoming): void {
  const revision = header('mcp-protocol-version');
  if (revision === undefined || SUPPORTED_PROTOCOL_VERSIONS.includes(revision)) return;
  const supported = SUPPORTED_PROTOCOL_VERSIONS.join(', ');
  throw new Refusal(400, `In a session, MCP-Protocol-Version must be one of ${supported}`);
}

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

  /** `body` is that of a POST, whose messages are known to be JSON-RPC. */
  serve(exchange: Exchange, visitor: Visitor, body?: Message): Answer | Promise<Answer> {
    const { incoming } = exchange;
    const messages = [body ?? []].flat() as JSONRPCMessage[];
    if (messages.some((message) => 'method' in message && message.method === 'initialize')) {
      if (!isInitializeRequest(body))
        throw new Refusal(400, 'initialize must come alone, with all of its params', {
          code: ErrorCode.InvalidRequest,
          id: body?.id,
        });
      return this.#open(visitor).post(exchange, visitor, messages);
    }
    const session = this.#find(incoming, visitor);
    assertRevision(incoming);
    if (incoming.method === 'POST') return session.post(exchange, visitor, messages);
    if (incoming.method === 'GET') return session.listen(exchange, visitor);
    session.unsubscribe();
    return { status: 200, headers: {} };
  }

  #find({ method, header }: Incoming, { owner }: Visitor): Session {
    const id = header('mcp-session-id');
    if (id === undefined && method === 'POST')
      throw new Refusal(400, 'The request has no Mcp-Session-Id: send initialize first');
    if (id === undefined)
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
