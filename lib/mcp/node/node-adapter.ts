import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import { noop, Subscription } from 'rxjs';
import { isRecord, listOf } from '../../protocol/json-values.js';
import { streamOutlet } from '../../rpc/node/stream-outlet.js';
import { after } from '../../util/operators/deadline.js';
import { memoize } from '../../util/memoize.js';
import { LAST_ANSWERS_MS } from '../../util/operators/shutdown.js';
import { refusal } from '../errors.js';
import type { HttpEndpoint } from '../http/endpoint.js';
import {
  bodyTooLarge,
  type BodyStream,
  type Exchange,
  type HttpHeaders,
} from '../http/exchange.js';

/** With what Express adds. */
type NodeRequest = IncomingMessage & { originalUrl?: string; body?: unknown };

/** What a framework knows of a request beside Node's own objects. */
export interface Framed {
  readonly parsedBody?: unknown;
  readonly platformRequest?: unknown;
}

/** The responses that wait behind another on one connection. Node tells them nothing of its close. */
const waitingOn = memoize((socket: Socket) => {
  const waiting = new Subscription();
  socket.once('close', () => waiting.unsubscribe());
  return waiting;
});

class NodeExchange implements Exchange {
  readonly method: string;
  readonly path: string;
  readonly host: string | undefined;
  readonly peer: string;
  readonly httpVersion: string;
  readonly platformRequest: unknown;
  readonly lifetime = new Subscription();
  readonly #target: string;

  constructor(
    private readonly req: NodeRequest,
    private readonly res: ServerResponse,
    private readonly framed: Framed,
  ) {
    this.#target = req.originalUrl ?? req.url ?? '/';
    this.method = req.method ?? 'GET';
    this.path = this.#target.split('?', 1)[0]!;
    this.host = this.header('host') ?? this.header(':authority');
    this.peer = req.socket.remoteAddress ?? '';
    this.httpVersion = req.httpVersion;
    this.platformRequest = framed.platformRequest;
    res.once('close', () => this.lifetime.unsubscribe());
    if (!res.socket) waitingOn(req.socket).add(this.lifetime);
  }

  readonly header = (name: string): string | undefined => this.req.headers[name]?.toString();

  toRequest(): Request {
    const { req } = this;
    const scheme = 'encrypted' in req.socket ? 'https' : 'http';
    try {
      const request = new Request(`${scheme}://${this.host}${this.#target}`, {
        method: req.method,
      });
      for (const name in req.headers)
        if (!name.startsWith(':')) request.headers.append(name, String(req.headers[name]));
      return request;
    } catch {
      throw refusal(400, 'The method, Host or path is not valid');
    }
  }

  readBody(maxBytes: number): Promise<unknown> {
    const { req } = this;
    return new Promise((resolve, reject) => {
      // Until the stream is read, a framework's body may be a placeholder such as `null` or `{}`.
      const { parsedBody } = this.framed;
      const isMessage =
        (isRecord(parsedBody) && 'jsonrpc' in parsedBody) || listOf(parsedBody).length > 0;
      if (isMessage || req.readableEnded || req.destroyed) {
        // Mounted as it is, the handler gets Express's `next` in the place of the body.
        const body =
          parsedBody === undefined || typeof parsedBody === 'function' ? req.body : parsedBody;
        return body === undefined
          ? reject(refusal(400, 'The body was read already: pass it to node() as parsedBody'))
          : resolve(body);
      }
      const chunks: Buffer[] = [];
      let bytes = 0;
      req.on('data', function keep(chunk: Buffer) {
        chunks.push(chunk);
        if ((bytes += chunk.length) <= maxBytes) return;
        // The rest flows on and is dropped, or its sender might never get to see the refusal.
        req.off('data', keep);
        reject(bodyTooLarge(maxBytes));
      });
      req.once('end', () => resolve(Buffer.concat(chunks.splice(0))));
      req.once('error', () => reject(refusal(400, 'The body broke off')));
    });
  }

  respond(status: number, headers: HttpHeaders, body = ''): void {
    if (this.#writeHead(status, headers)) this.res.end(body);
  }

  stream(status: number, headers: HttpHeaders): BodyStream {
    const { res } = this;
    // Middleware may wrap a response in ways that only `pipe` follows. A bundler sees no import here.
    const body = new (process.getBuiltinModule('node:stream').PassThrough)();
    if (this.#writeHead(status, headers)) body.pipe(res);
    body.on('error', noop);
    this.lifetime.add(() => body.destroy());
    return { outlet: streamOutlet(body), end: () => body.end(), abort: () => res.destroy() };
  }

  /** False if the app's own middleware has responded already. */
  #writeHead(status: number, headers: HttpHeaders): boolean {
    const { res } = this;
    if (res.headersSent) return false;
    res.statusCode = status;
    for (const name in headers) res.setHeader(name, headers[name]!);
    return true;
  }
}

/** Resolves once the response has ended, or its client has gone. It never rejects. */
export function answerNode(
  endpoint: HttpEndpoint,
  req: IncomingMessage,
  res: ServerResponse,
  framed: Framed = {},
): Promise<void> {
  return new Promise((resolve) => {
    if (res.destroyed || req.socket.destroyed) return resolve();
    const exchange = new NodeExchange(req, res, framed);
    exchange.lifetime.add(resolve);
    void endpoint.serve(exchange);
  });
}

/** The responses that are open on a server, so that its stop can wait for them. */
export class OpenResponses {
  readonly #open = new Map<ServerResponse, Promise<unknown>>();

  constructor(
    private readonly endpoint: HttpEndpoint,
    /** Whether a response ends its connection. To close an idle one could cut off a request on its way. */
    private readonly endsConnection: () => boolean,
  ) {}

  answer(req: IncomingMessage, res: ServerResponse, framed?: Framed): void {
    if (this.endsConnection() && req.httpVersionMajor === 1) res.setHeader('connection', 'close');
    const answered = answerNode(this.endpoint, req, res, framed);
    this.#open.set(
      res,
      answered.then(() => this.#open.delete(res)),
    );
  }

  /** Gives them a moment to get out, and then cuts them off. */
  async end(): Promise<void> {
    const lastChance = after(LAST_ANSWERS_MS, () =>
      this.#open.forEach((_, res) => res.req.socket.destroy()),
    );
    await Promise.all(this.#open.values());
    lastChance.unsubscribe();
  }
}
