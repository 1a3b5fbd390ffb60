import { identity } from 'rxjs';
import type { Frame } from '../../protocol/frames.js';
import { ClientBacklog } from '../client-backlog.js';
import type { McpError } from '../errors.js';
import type { Outgoing } from '../messages.js';
import type { Server } from '../server.js';
import { JSON_HEADERS, type BodyStream, type Exchange, type HttpHeaders } from './exchange.js';

/** A proxy gives up on a connection that is silent for long, and a dead one shows on a write. */
export const LONGEST_SILENCE_MS = 5000;
/** JSON up to this length goes out in one piece, and never counts as unread. */
const SHORT_BODY = 16 * 1024;

const STREAM_HEADERS = {
  'content-type': 'text/event-stream',
  'cache-control': 'no-cache, no-transform',
  'x-accel-buffering': 'no',
};

const asEvent = (json: string): string => `event: message\ndata: ${json}\n\n`;

export interface ReplyOptions {
  readonly server: Server;
  readonly owner: string;
  /** How many requests it has to answer. */
  readonly awaited: number;
  readonly isBatch: boolean;
  readonly takesEvents: boolean;
  readonly headersFor: (error: McpError) => HttpHeaders | undefined;
}

/**
 * The response to one HTTP request. A single answer with nothing before it goes as JSON, which is
 * cheapest and has a status of its own. Anything else goes as an event stream, if the client takes one.
 */
export class HttpReply {
  #awaited: number;
  #body: { readonly stream: BodyStream; readonly backlog: ClientBacklog } | undefined;
  #hasEnded = false;

  constructor(
    private readonly exchange: Exchange,
    /** More headers may be added until the first frame is sent. */
    readonly headers: Record<string, string>,
    private readonly options: ReplyOptions,
  ) {
    this.#awaited = options.awaited;
  }

  get hasEnded(): boolean {
    return this.#hasEnded;
  }

  send({ frame, ends, error }: Outgoing): void {
    if (this.#hasEnded) return;
    const { isBatch, takesEvents } = this.options;
    if (ends) this.#awaited--;
    if (frame && ends && !isBatch && !this.#body) return this.#sendAlone(frame, error);
    if (frame && takesEvents) this.#open(200, STREAM_HEADERS).sendFrame(frame, asEvent);
    else if (frame && ends) this.#sendInArray(frame);
    if (ends && this.#awaited === 0) this.end();
  }

  /** It also starts the stream, whose headers some servers hold back until its first byte. */
  keepAlive(): void {
    if (this.options.takesEvents && !this.#hasEnded)
      this.#open(200, STREAM_HEADERS).send(': keepalive\n\n', undefined);
  }

  /** Ends a response that may still lack answers. */
  end(): void {
    if (this.#hasEnded) return;
    const { takesEvents, awaited } = this.options;
    if (awaited > 0) this.keepAlive();
    if (!takesEvents) this.#body?.backlog.send(']', []);
    if (!this.#body) this.exchange.respond(202, this.headers);
    this.#finish();
  }

  #finish(): void {
    this.#hasEnded = true;
    const body = this.#body;
    body?.backlog.whenCaughtUp(() => body.stream.end());
  }

  #sendAlone(frame: Frame, error: McpError | undefined): void {
    const status = error?.details.status ?? 200;
    const headers = { ...JSON_HEADERS, ...(error && this.options.headersFor(error)) };
    const json = JSON.stringify(frame);
    if (json.length <= SHORT_BODY)
      this.exchange.respond(status, Object.assign(headers, this.headers), json);
    else this.#open(status, headers).sendFrame(frame, identity, json);
    this.#finish();
  }

  #sendInArray(frame: Frame): void {
    const separator = this.#body ? ',' : '[';
    this.#open(200, JSON_HEADERS).sendFrame(frame, (json) => separator + json);
  }

  #open(status: number, headers: HttpHeaders): ClientBacklog {
    if (this.#body) return this.#body.backlog;
    const { server, owner } = this.options;
    const stream = this.exchange.stream(status, { ...headers, ...this.headers });
    const backlog = new ClientBacklog(stream.outlet, {
      shared: { unsent: server.unsent, reader: owner },
      warn: server.settings.warn,
      giveUp: () => stream.abort(),
    });
    this.#body = { stream, backlog };
    this.exchange.lifetime.add(backlog);
    return backlog;
  }
}
