import { filter, firstValueFrom, Observable, Subscription } from 'rxjs';
import type { App } from '../../core/app/app.js';
import { ErrorCode } from '../../protocol/errors.js';
import { after } from '../../util/deadline.js';
import { servedAppsFor, serverSettingsFor } from '../local-app.js';
import { Service } from '../service.js';
import { ANYONE } from '../visitor.js';
import { Access, assertMethod, preflight } from './access.js';
import { Authentication, METADATA_PATH } from './authentication.js';
import { ACCEPTED, type Answer, type Exchange } from './exchange.js';
import { readMessage, type Message } from './message.js';
import { serveListen } from './modern-listen.js';
import { serveModern } from './modern-request.js';
import { resolveOptions, type McpOptions, type ResolvedOptions } from './options.js';
import { Refusal } from './refusal.js';
import { routeOf } from './route.js';
import { Sessions } from './sessions.js';

/** How long the answers of calls that a shutdown cancelled have to get out. */
export const LAST_ANSWERS_MS = 1000;

const LISTEN = 'subscriptions/listen';

/** An app's MCP endpoint, on any HTTP server. Unsubscribing stops it at once. */
export class Endpoint extends Subscription {
  readonly #options: ResolvedOptions;
  readonly #access: Access;
  readonly #authentication: Authentication;
  readonly #service: Service;
  readonly #sessions: Sessions;
  #drained?: Promise<void>;

  constructor(
    private readonly app: App,
    options: McpOptions,
    /** Default: whichever path is routed here. */
    private readonly path?: string,
  ) {
    super();
    const settings = serverSettingsFor(app);
    const { limits } = (this.#options = resolveOptions(options));
    this.#access = new Access(options);
    this.#authentication = new Authentication(options, settings.warn);
    this.add(
      (this.#service = new Service({ ...settings, limits, resultChars: limits.resultChars })),
    );
    this.add((this.#sessions = new Sessions(this.#service, limits)));
  }

  /** It never rejects. */
  async answer(exchange: Exchange): Promise<Answer> {
    const { incoming } = exchange;
    let cors = {};
    let answer: Answer;
    try {
      const host = this.#access.admitHost(incoming);
      const path = incoming.path.replace(/(.)\/$/, '$1');
      const isMetadata = path.startsWith(METADATA_PATH);
      cors = isMetadata
        ? { 'access-control-allow-origin': '*' }
        : this.#access.admitOrigin(incoming, host);
      if (incoming.method === 'OPTIONS') answer = preflight(incoming);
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
    const { incoming, dropped$ } = exchange;
    const { method } = incoming;
    const { limits, maskErrors } = this.#options;
    const principal = await this.#authentication.principalOf(exchange);
    assertMethod(incoming);
    const body = method === 'POST' ? await readMessage(incoming, limits) : undefined;
    const route = routeOf(incoming, body);
    if (this.closed || (this.#drained && isNewWork(method, body, route.kind === 'modern')))
      throw new Refusal(503, 'The server is shutting down', {
        id: body?.id,
        headers: { 'retry-after': '1' },
      });
    if (exchange.closed) throw new Refusal(499, 'The client has gone');

    const service = this.#service;
    const apps = servedAppsFor(this.app, { principal, maskErrors });
    const visitor = { apps, owner: principal?.id ?? ANYONE, dropped$ };
    if (body && body.method !== LISTEN) exchange.delivery.add(service.hold());
    if (route.kind === 'legacy') return this.#sessions.serve(exchange, visitor, body);
    if (route.messageKind === 'notification') return ACCEPTED;
    return route.message.method === LISTEN
      ? serveListen(service, exchange, visitor, route.message)
      : serveModern(service, exchange, visitor, route);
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
function isNewWork(method: string, body: Message | undefined, isModern: boolean): boolean {
  if (!body) return method === 'GET';
  if (isModern && body.method !== LISTEN && typeof body.params?.requestState === 'string')
    return false;
  return [body].flat().some((message) => message?.method !== undefined && message.id !== undefined);
}
