import { PassThrough } from 'node:stream';
import type { JSONRPCMessage } from '@modelcontextprotocol/server';
import type { OnError } from '../../protocol/errors.js';
import { clientBacklog, type ClientBacklog } from '../client-backlog.js';
import { jsonAnswer, type Answer, type Exchange } from './exchange.js';

/** A proxy gives up on a connection that is silent for long, and a dead one shows on a write. */
const LONGEST_SILENCE_MS = 5000;
const KEEP_ALIVE = ': keepalive\n\n';
const STREAM_HEADERS = {
  'content-type': 'text/event-stream',
  'cache-control': 'no-cache, no-transform',
  'x-accel-buffering': 'no',
};

/**
 * The messages that answer one HTTP request. A single one that comes soon goes as JSON, which is
 * cheapest. Otherwise they go as an event stream, which is kept alive.
 */
export class Reply {
  readonly answer: Promise<Answer>;
  #settle!: (answer: Answer) => void;
  #backlog?: ClientBacklog;

  constructor(
    private readonly exchange: Exchange,
    private readonly warn: OnError,
    private readonly headers: Record<string, string> = {},
  ) {
    this.answer = new Promise((settle) => (this.#settle = settle));
    const keepAlive = setInterval(() => this.keepAlive(), LONGEST_SILENCE_MS).unref();
    exchange.add(() => {
      clearInterval(keepAlive);
      this.#settle({ status: 200, headers: STREAM_HEADERS });
    });
  }

  /** It also starts the stream, whose headers some servers hold back until its first byte. */
  keepAlive(): void {
    this.#write(KEEP_ALIVE);
  }

  send(message: JSONRPCMessage): void {
    this.#write(`event: message\ndata: ${JSON.stringify(message)}\n\n`, message);
  }

  /** `status` counts only if the stream has not started. */
  end(last?: JSONRPCMessage, status = 200): void {
    if (last && this.#backlog) this.send(last);
    else if (last) this.#settle(jsonAnswer(status, last, this.headers));
    this.exchange.unsubscribe();
  }

  #write(text: string, message?: JSONRPCMessage): void {
    if (!this.exchange.closed) (this.#backlog ??= this.#startStream()).send(text, message);
  }

  #startStream(): ClientBacklog {
    const { exchange } = this;
    const body = new PassThrough().once('close', () => exchange.drop());
    const backlog = clientBacklog(body, this.warn, () => exchange.drop());
    exchange.add(backlog);
    exchange.add(() => (exchange.dropped$.ended ? body.destroy() : body.end()));
    this.#settle({ status: 200, headers: { ...STREAM_HEADERS, ...this.headers }, body });
    return backlog;
  }
}
