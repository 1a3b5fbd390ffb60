import { isLegacyRequest } from '@modelcontextprotocol/server';
import { filter, firstValueFrom, Observable, Subscription } from 'rxjs';
import type { App } from '../../core/app.js';
import { ErrorCode } from '../../protocol/errors.js';
import { after } from '../../util/deadline.js';
import { settingsOf, viewOf } from '../own-app.js';
import { Service } from '../service.js';
import { ANYONE } from '../visitor.js';
import { Access, assertMethod, preflight } from './access.js';
import { Authentication, METADATA_PATH } from './authentication.js';
import { relay } from './event-stream.js';
import type { Answer, Exchange } from './exchange.js';
import { readMessage, type Message } from './message.js';
import { isListen, ModernRequests } from './modern-requests.js';
import { resolveOptions, type McpOptions, type ResolvedOptions } from './options.js';
import { Refusal } from './refusal.js';
import { Sessions } from './sessions.js';
import { visitors } from './visitors.js';

/** How long the answers of calls that a shutdown cancelled have to get out. */
export const LAST_ANSWERS_MS = 1000;

/** An app's MCP endpoint, on any HTTP server. Unsubscribing stops it at once. */
export class Endpoint extends Subscription {
  readonly #options: ResolvedOptions;
  readonly #access: Access;
  readonly #authentication: Authentication;
  readonly #service: Service;
  readonly #sessions: Sessions;
  readonly #modern: ModernRequests;
  #drained?: Promise<void>;

  constructor(
    private readonly app: App,
    options: McpOptions,
    /** Default: whichever path is routed here. */
    private readonly path?: string,
  ) {
    super();
    const settings = settingsOf(app);
    const { limits } = (this.#options = resolveOptions(options));
    this.#access = new Access(options);
    this.#authentication = new Authentication(options, settings.warn);
    this.add(
      (this.#service = new Service({ ...settings, limits, resultChars: limits.resultChars })),
    );
    this.add((this.#sessions = new Sessions(this.#service, limits)));
    this.add((this.#modern = new ModernRequests(this.#service)));
  }

  /** It never rejects. */
  async answer(exchange: Exchange): Promise<Answer> {
    const { request } = exchange;
    let cors = {};
    let answer: Answer;
    try {
      const host = this.#access.admitHost(exchange);
      const path = new URL(request.url).pathname.replace(/(.)\/$/, '$1');
      const isMetadata = path.startsWith(METADATA_PATH);
      cors = isMetadata
        ? { 'access-control-allow-origin': '*' }
        : this.#access.admitOrigin(exchange, host);
      if (request.method === 'OPTIONS') answer = preflight(request);
      else if (isMetadata) answer = this.#authentication.metadata(path);
      else if (path === (this.path ?? path)) answer = await this.#serve(exchange);
      else throw new Refusal(404, `MCP is served at ${this.path}`);
    } catch (error) {
      answer = this.#refusalFor(error).answer;
    }
    if (typeof answer.body !== 'object') exchange.unsubscribe();
    return { ...answer, headers: { ...answer.headers, ...cors } };
  }

  /** Takes no new calls, lets open ones finish for `drainMs`, cancels the rest, and stops. */
  drain(): Promise<void> {
    return (this.#drained ??= (async () => {
      await this.#finished(this.#options.drainMs);
      this.#service.unsubscribe();
      await this.#finished(LAST_ANSWERS_MS);
      this.unsubscribe();
    })());
  }

  async #serve(exchange: Exchange): Promise<Answer> {
    const { request, dropped$ } = exchange;
    const { limits, maskErrors } = this.#options;
    const principal = await this.#authentication.principalOf(exchange);
    assertMethod(request);
    const message = request.method === 'POST' ? await readMessage(exchange, limits) : undefined;
    const isModern = message !== undefined && !(await isLegacyRequest(request, message));
    if (this.closed || (this.#drained && isNewWork(request, message, isModern)))
      throw new Refusal(503, 'The server is shutting down', {
        id: message?.id,
        headers: { 'retry-after': '1' },
      });
    if (exchange.closed) throw new Refusal(499, 'The client has gone');

    const apps = viewOf(this.app, { principal, maskErrors });
    const visitor = { apps, owner: principal?.id ?? ANYONE, dropped$ };
    visitors.set(request, visitor);
    if (message && !isListen(message)) exchange.add(this.#service.hold());
    const response = isModern
      ? this.#modern.serve(exchange, visitor, message)
      : this.#sessions.serve(exchange, visitor, message);
    return relay(response, exchange, this.#service.settings.warn);
  }

  #refusalFor(error: unknown): Refusal {
    if (error instanceof Refusal) return error;
    this.#service.settings.warn(error);
    return new Refusal(500, 'Internal error', { code: ErrorCode.InternalError });
  }

  #finished(ms: number): Promise<unknown> {
    return firstValueFrom(
      new Observable<void>((subscriber) => {
        subscriber.add(after(ms, () => subscriber.next()));
        return this.#service.unfinished$
          .pipe(filter((count) => count === 0))
          .subscribe(() => subscriber.next());
      }),
    );
  }
}

/** Answers, cancels and goodbyes are not: the calls that are draining need them. */
function isNewWork({ method }: Request, body: Message | undefined, isModern: boolean): boolean {
  if (!body) return method === 'GET';
  if (isModern && !isListen(body) && typeof body.params?.requestState === 'string') return false;
  return [body].flat().some((message) => message?.method !== undefined && message.id !== undefined);
}
