import {
  concat,
  concatMap,
  defer,
  distinctUntilChanged,
  EMPTY,
  firstValueFrom,
  from,
  of,
  takeUntil,
  tap,
  type Observable,
} from 'rxjs';
import { internalsOf, type App } from '../../core/app/app.js';
import { ErrorCode, transportClosed } from '../../protocol/errors.js';
import { DEFAULT_LIMITS } from '../../protocol/limits.js';
import { Shutdown } from '../../util/operators/shutdown.js';
import type { Session } from '../2025/sessions.js';
import { CALLING_METHODS } from '../2026/era.js';
import { BackplaneAway } from '../backplane/backplane.js';
import { MODERN_REVISION, SESSION_REVISIONS } from '../client-facts.js';
import { McpCode, McpError, mcpErrorFrame, refusal, toMcpError } from '../errors.js';
import { isRequest } from '../messages.js';
import { startOwnServer } from '../own-server.js';
import { ANYONE, type Server } from '../server.js';
import { Access, HTTP_METHODS, preflightHeaders } from './access.js';
import { Authentication, METADATA_PATH } from './authentication.js';
import { JSON_HEADERS, type Exchange, type HttpHeaders } from './exchange.js';
import { HttpConnection, passOn$ } from './http-connection.js';
import { resolveOptions, type McpOptions, type ResolvedOptions } from './options.js';
import { carriesOn, checkPost, isInitialize, NO_POST, readPost, type Post } from './post.js';

/** An app's MCP endpoint, on any HTTP server. It lasts as long as its `shutdown`. */
export class HttpEndpoint {
  readonly options: ResolvedOptions;
  readonly shutdown: Shutdown;
  readonly #access: Access;
  readonly #authentication: Authentication;
  #started: Server | undefined;

  /** It throws if an option is not valid. `path` is by default whichever is routed here. */
  constructor(
    private readonly app: App,
    options: McpOptions,
    private readonly path?: string,
  ) {
    this.options = resolveOptions(options);
    this.shutdown = new Shutdown(this.options);
    this.#access = new Access(options);
    this.#authentication = new Authentication(options, internalsOf(app).onError);
  }

  /** The server, which starts at its first use: some runtimes allow no work while a module loads. */
  start(): Server {
    return (this.#started ??= startOwnServer(this.app, this.options, this.shutdown));
  }

  /** Whether a balancer should send requests here: now, and after each change until the stop. */
  get ready$(): Observable<boolean> {
    const { stopping$ } = this.shutdown;
    const isUp$ = defer(() => (stopping$.ended ? EMPTY : this.start().shared.isUp$));
    return concat(isUp$.pipe(takeUntil(stopping$)), of(false)).pipe(distinctUntilChanged());
  }

  /** Responds to one request. It never rejects. */
  async serve(exchange: Exchange): Promise<void> {
    const { method } = exchange;
    const path = exchange.path.replace(/(.)\/$/, '$1');
    let cors: HttpHeaders = {};
    let post = NO_POST;
    try {
      // A balancer comes from another machine, under any Host, and has no token.
      if (path === this.options.health) return await this.#respondWithHealth(exchange);
      const host = this.#access.admitHost(exchange);
      const isMetadata = path.startsWith(METADATA_PATH);
      cors = isMetadata
        ? { 'access-control-allow-origin': '*' }
        : this.#access.admitOrigin(exchange, host);
      if (method === 'OPTIONS')
        return exchange.respond(204, { ...preflightHeaders(exchange), ...cors });
      if (isMetadata)
        return exchange.respond(
          200,
          { ...JSON_HEADERS, ...cors },
          JSON.stringify(this.#authentication.metadata(path)),
        );
      if (path !== (this.path ?? path)) throw refusal(404, `MCP is served at ${this.path}`);

      const authentication = this.#authentication;
      const principal =
        this.options.authenticate && (await lastOf(authentication.principal$(exchange), exchange));
      if (!HTTP_METHODS.includes(method))
        throw refusal(405, 'Method not allowed', { allow: HTTP_METHODS.join(', ') });
      if (method === 'POST') {
        post = await readPost(exchange, this.options.limits);
        checkPost(post, exchange);
      }

      const owner = principal?.id ?? ANYONE;
      const server = this.#serverFor(exchange, post, owner);
      // What follows may wait for the backplane, and a stop must not overtake it.
      const hold = this.shutdown.hold();
      exchange.lifetime.add(hold);
      if (this.options.limits.callsPerMinute < Infinity)
        await lastOf(countCalls$(server, owner, post), exchange);
      const hasSession = !post.isModern && !post.messages.some(isInitialize);
      const session = hasSession
        ? await lastOf(findSession$(server, owner, exchange), exchange)
        : undefined;
      const admitted = { server, exchange, post, principal, session, cors, authentication, hold };
      for (const message of post.messages)
        if (!isRequest(message)) await lastOf(passOn$(message, admitted), exchange);

      if (exchange.lifetime.closed) return;
      if (method === 'POST') return new HttpConnection(admitted).servePost();
      if (method === 'GET') return new HttpConnection(admitted).serveNotices(session!);
      await lastOf(session!.end$(), exchange);
      exchange.respond(200, cors);
    } catch (error) {
      this.#refuse(exchange, error, post, cors);
    }
  }

  /** Gives the server, unless it takes no such request now. */
  #serverFor({ method }: Exchange, { messages }: Post, owner: string): Server {
    const { closed$, draining$ } = this.shutdown;
    // Answers, cancels and goodbyes are no new work: the calls that are draining need them.
    const isNewWork = (): boolean =>
      method === 'GET' || messages.some((message) => isRequest(message) && !carriesOn(message));
    if (closed$.ended || (draining$.ended && isNewWork()))
      throw refusal(503, 'The server is shutting down', { 'retry-after': '1' });
    const server = this.start();
    if (server.unsent.of(owner) > DEFAULT_LIMITS.unsentBytesHard && isNewWork())
      throw refusal(429, 'Too much is unread: read or close the earlier responses first', {
        'retry-after': '1',
      });
    return server;
  }

  async #respondWithHealth(exchange: Exchange): Promise<void> {
    const isReady = await firstValueFrom(this.ready$);
    const headers = { 'content-type': 'text/plain', 'cache-control': 'no-store' };
    exchange.respond(isReady ? 200 : 503, headers, isReady ? 'ready\n' : 'not ready\n');
  }

  #refuse(
    exchange: Exchange,
    thrown: unknown,
    { messages, isBatch, isModern }: Post,
    cors: HttpHeaders,
  ): void {
    if (exchange.lifetime.closed) return;
    const isExpected = thrown instanceof McpError || thrown instanceof BackplaneAway;
    if (!isExpected) internalsOf(this.app).onError(thrown);
    const { code, message, details } = isExpected
      ? toMcpError(thrown)
      : new McpError(ErrorCode.InternalError, 'Internal error');
    const { status = 500, headers } = details;
    // 2026 has retired the code -32000.
    const isRetired =
      code === McpCode.Refused &&
      (isModern || exchange.header('mcp-protocol-version') === MODERN_REVISION);
    const general = status < 500 ? ErrorCode.InvalidRequest : ErrorCode.InternalError;
    const [first] = isBatch ? [] : messages;
    const frame = mcpErrorFrame(
      first?.kind === 'response' ? undefined : first?.id,
      new McpError(isRetired ? general : code, message, details),
    );
    exchange.respond(status, { ...JSON_HEADERS, ...headers, ...cors }, JSON.stringify(frame));
  }
}

/** Waits for one step of a request. It rejects if the client leaves meanwhile, which ends that step. */
const lastOf = <T>(step$: Observable<T>, { lifetime }: Exchange): Promise<T | undefined> =>
  new Promise((resolve, reject) => {
    let last: T | undefined;
    const step = step$.subscribe({
      next: (value) => (last = value),
      error: reject,
      complete: () => resolve(last),
    });
    if (step.closed) return;
    lifetime.add(step);
    lifetime.add(() => reject(transportClosed()));
  });

function findSession$(
  { sessions }: Server,
  owner: string,
  { method, header }: Exchange,
): Observable<Session> {
  const [id, revision] = [header('mcp-session-id'), header('mcp-protocol-version')];
  if (id === undefined && method === 'POST')
    throw refusal(400, 'The request has no Mcp-Session-Id: send initialize first');
  if (id === undefined)
    throw refusal(405, 'Without an Mcp-Session-Id, only POST is served', { allow: 'POST' });
  if (revision !== undefined && !SESSION_REVISIONS.includes(revision))
    throw refusal(
      400,
      `In a session, MCP-Protocol-Version must be one of ${SESSION_REVISIONS.join(', ')}`,
    );
  return sessions.find$(owner, id);
}

function countCalls$(
  { shared, settings }: Server,
  owner: string,
  { messages }: Post,
): Observable<unknown> {
  const { callsPerMinute } = settings.limits;
  const calls = messages.filter(
    (message) =>
      isRequest(message) && CALLING_METHODS.includes(message.method) && !carriesOn(message),
  );
  return from(calls).pipe(
    concatMap(() => shared.count$(`calls:${JSON.stringify(owner)}`, callsPerMinute)),
    tap((waitMs) => {
      const retryAfter = { 'retry-after': String(Math.ceil(waitMs / 1000)) };
      if (waitMs > 0)
        throw refusal(
          429,
          `Too many calls: limits.callsPerMinute is ${callsPerMinute}`,
          retryAfter,
        );
    }),
  );
}
