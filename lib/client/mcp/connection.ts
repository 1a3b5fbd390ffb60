import type {
  JSONRPCMessage,
  StreamableHTTPClientTransport,
  StreamableHTTPClientTransportOptions,
  Transport,
} from '@modelcontextprotocol/client';
import { map, noop, Subject, Subscription, type Observable, type Subscriber } from 'rxjs';
import { randomId } from '../../core/call/ids.js';
import { MODERN_REVISION } from '../../mcp/client-facts.js';
import type { HttpHeaders } from '../../mcp/http/exchange.js';
import {
  META,
  readMessage,
  type McpAnswer,
  type McpCall,
  type McpMessage,
  type McpParams,
} from '../../mcp/messages.js';
import { transportClosed, type TesseronError } from '../../protocol/errors.js';
import {
  notificationFrame,
  requestFrame,
  type Frame,
  type FrameId,
} from '../../protocol/frames.js';
import { recordOf } from '../../protocol/json-values.js';
import { PendingRequests } from '../../rpc/pending-requests.js';
import { EXACT } from '../../tools/mcp-shapes.js';
import { expiry } from '../../util/operators/deadline.js';
import { OnceSubject } from '../../util/operators/once-subject.js';
import { fromRpcError, fromSdkError, streamDropped } from './failures.js';
import { loadSdk, type Sdk } from './sdk.js';
import { UnnamedFrames } from './unnamed-frames.js';

export type HttpSettings = Pick<StreamableHTTPClientTransportOptions, 'authProvider'> & {
  readonly headers?: HttpHeaders | undefined;
};

/** A notification or a request of the server's. `reply` is for a request. */
export interface Heard extends McpCall {
  readonly reply: (body: object) => void;
}

export interface RequestOptions {
  readonly headers?: HttpHeaders | undefined;
  /** What this request can be asked. */
  readonly capabilities?: object;
  readonly meta?: object;
  readonly onHeard?: (heard: Heard) => void;
  readonly caller?: string | undefined;
}

const CLIENT_INFO = { name: 'tesseron-rx', version: '1' };
/** A 2025 session names these once, before any call's own handlers are known. */
const ALL_QUESTIONS = { sampling: {}, elicitation: { form: {}, url: {} } };
const NO_RECONNECTS = {
  maxRetries: 0,
  initialReconnectionDelay: 0,
  maxReconnectionDelay: 0,
  reconnectionDelayGrowFactor: 1,
};
const HANDSHAKE_MS = 15_000;

interface OpenRequest {
  readonly method: string;
  readonly caller: string | undefined;
  readonly receive: (message: McpMessage, via: Transport) => void;
}

/**
 * One negotiated connection. The SDK makes the handshake and moves the frames. The requests are
 * sent from here, since the SDK's own cannot say which call a log or a question belongs to.
 */
export class McpConnection extends Subscription {
  /** What the server says that belongs to no one request. */
  readonly stray$ = new Subject<Heard>();
  /** Fires once a 2025 server can no longer be heard unasked. */
  readonly deaf$ = new OnceSubject<void>();
  readonly transportClosed$ = new OnceSubject<void>();
  readonly #open = new Map<unknown, OpenRequest>();
  readonly #unnamed = new UnnamedFrames();
  readonly #answers = new PendingRequests<McpAnswer>(this.transportClosed$, 'rx-');

  #isRetired = false;

  private constructor(
    private readonly sdk: Sdk,
    private readonly main: Transport,
    private readonly http: { url: URL; settings: HttpSettings } | undefined,
    readonly revision: string,
    readonly capabilities: Readonly<Record<string, unknown>>,
  ) {
    super(() => this.transportClosed$.next());
    this.add(() => this.#endSession());
    const { onmessage: toSdk, onclose } = main;
    main.onmessage = (frame, extra) =>
      this.#route(readMessage(frame, Infinity)) || toSdk?.(frame, extra);
    main.onerror = () => http && this.deaf$.next();
    main.onclose = () => {
      onclose?.();
      this.unsubscribe();
    };
  }

  /** The end of `owner` gives up a handshake that is under way. */
  static async open(
    target: URL | Transport,
    settings: HttpSettings,
    owner: Subscription,
  ): Promise<McpConnection> {
    const sdk = await loadSdk();
    const http = target instanceof URL ? { url: target, settings } : undefined;
    const main = http
      ? transportTo(sdk, http.url, settings, { reconnectionOptions: NO_RECONNECTS })
      : (target as Transport);
    const client = new sdk.Client(CLIENT_INFO, {
      capabilities: ALL_QUESTIONS,
      versionNegotiation: { mode: 'auto' },
    });
    if (owner.closed) throw transportClosed();
    const giveUp = (): void => void main.close().catch(noop);
    owner.add(giveUp);
    await client
      .connect(main, { timeout: HANDSHAKE_MS })
      .catch((error: unknown) => Promise.reject(fromSdkError(error, sdk)))
      .finally(() => owner.remove(giveUp));
    const connection = new McpConnection(
      sdk,
      main,
      http,
      client.getNegotiatedProtocolVersion()!,
      client.getServerCapabilities() ?? {},
    );
    connection.add(() => void client.close().catch(noop));
    return connection;
  }

  get isModern(): boolean {
    return this.revision >= MODERN_REVISION;
  }

  /** Whether requests travel by HTTP, and so have headers. */
  get hasHeaders(): boolean {
    return 'hasPerRequestStream' in this.main;
  }

  /** Sends one request, once, and gives its result. Unsubscribing cancels it. */
  request$(
    method: string,
    params: McpParams,
    options: RequestOptions = {},
  ): Observable<Record<string, unknown>> {
    return this.#answers
      .request$((id, waiting) => this.#send(id, method, params, options, waiting))
      .pipe(
        map(({ result, error }) => {
          if (error) throw fromRpcError(error);
          return recordOf(result);
        }),
      );
  }

  /** Sends a request whose answer nobody waits for, such as a cancel. It may outlast the connection. */
  tell(method: string, params: McpParams, { headers, meta }: RequestOptions = {}): void {
    this.#sendApart(
      requestFrame(`rx-last-${randomId()}`, method, this.#withMeta(params, { meta })),
      headers,
    );
  }

  /** Takes no new requests, and closes once the open ones have ended. */
  retire(): void {
    this.#isRetired = true;
    if (this.#open.size === 0) this.unsubscribe();
  }

  get isUsable(): boolean {
    return !this.closed && !this.#isRetired;
  }

  /** Tells a 2025 server that its session is over. */
  #endSession(): void {
    if (!this.http || !this.main.sessionId) return;
    const transport = this.#ownTransport();
    void this.#briefly(transport, () => transport.terminateSession());
  }

  #withMeta(params: McpParams, { capabilities = {}, meta }: RequestOptions, id?: FrameId): object {
    const modern = this.isModern && {
      [META.revision]: this.revision,
      [META.clientInfo]: CLIENT_INFO,
      [META.logLevel]: 'debug',
    };
    const progress = id !== undefined && { progressToken: id };
    return {
      ...params,
      _meta: {
        ...progress,
        ...modern,
        [META.capabilities]: capabilities,
        [EXACT.wanted]: true,
        ...meta,
      },
    };
  }

  #send(
    id: string | number,
    method: string,
    params: McpParams,
    options: RequestOptions,
    waiting: Subscriber<McpAnswer>,
  ): void {
    const { headers, onHeard, caller } = options;
    const abort = new AbortController();
    let isOver = false;
    const fail = (error: TesseronError): void => {
      isOver = true;
      waiting.error(error);
    };
    const receive = (message: McpMessage, via: Transport): void => {
      if (message.kind === 'call') return onHeard?.(toHeard(message, via));
      if (message.kind === 'invalid') return;
      isOver = true;
      this.#answers.settle(id, message);
    };

    // With a transport of its own, all that comes back belongs to this request.
    let isAnswerDue = false;
    const own =
      this.http && this.#ownTransport(headers, (response) => (isAnswerDue = !isStream(response)));
    if (own) own.onmessage = (frame) => receive(readMessage(frame, Infinity), own);
    this.#open.set(id, { method, caller, receive });
    waiting.add(() => {
      if (method === 'tools/call') this.#unnamed.noteEnded(caller, !isOver);
      this.#open.delete(id);
      // In 2026 over HTTP, to close the stream is to cancel.
      if (!isOver && !(this.isModern && this.hasHeaders))
        this.#sendApart(notificationFrame('notifications/cancelled', { requestId: id }), headers);
      if (!isOver) abort.abort();
      else if (own) this.#closeSoon(own);
      if (this.#isRetired) this.retire();
    });

    const frame = requestFrame(
      id,
      method,
      this.#withMeta(params, options, method === 'tools/call' ? id : undefined),
    );
    const sendOptions = {
      headers,
      requestSignal: abort.signal,
      onRequestStreamEnd: () => isOver || fail(streamDropped()),
    };
    Promise.resolve(own?.start())
      .then(() =>
        abort.signal.aborted
          ? undefined
          : (own ?? this.main).send(frame as JSONRPCMessage, sendOptions),
      )
      .then(() => isAnswerDue && !isOver && fail(streamDropped()))
      .catch((error: unknown) => {
        const failure = fromSdkError(
          error,
          this.sdk,
          [params.name, params.uri, method].find((name) => typeof name === 'string'),
        );
        // The server has forgotten the session, so the next request opens a new one.
        if (this.main.sessionId && [400, 404].includes(recordOf(failure.data).status as number))
          this.retire();
        fail(failure);
      });
  }

  /** A stream that has answered mostly ends by itself, and its connection can then be used again. */
  #closeSoon(transport: Transport): void {
    const lingering = expiry(1000, () => lingering.unsubscribe());
    lingering.add(() => void transport.close().catch(noop));
    this.add(lingering);
  }

  #sendApart(frame: Frame, headers: HttpHeaders | undefined): void {
    if (!this.http) {
      this.main.send(frame as JSONRPCMessage, { headers }).catch(noop);
      return;
    }
    const transport = this.#ownTransport(headers);
    void this.#briefly(transport, () => transport.send(frame as JSONRPCMessage));
  }

  /** A server that never answers must not keep the process alive. */
  async #briefly(transport: Transport, use: () => Promise<void>): Promise<void> {
    const close = (): void => void transport.close().catch(noop);
    const lastChance = expiry(2000, close);
    await transport.start().then(use).catch(noop);
    lastChance.unsubscribe();
    close();
  }

  #ownTransport(
    headers?: HttpHeaders,
    onResponse: (response: Response) => void = noop,
  ): StreamableHTTPClientTransport {
    const { url, settings } = this.http!;
    return transportTo(this.sdk, url, withHeaders(settings, headers), {
      sessionId: this.main.sessionId,
      protocolVersion: this.revision,
      fetch: (...request) => fetch(...request).then((response) => (onResponse(response), response)),
    });
  }

  /** Takes a frame of the shared transport to its request. False leaves it to the SDK. */
  #route(message: McpMessage): boolean {
    if (message.kind === 'invalid' || (message.kind === 'call' && message.method === 'ping'))
      return false;
    const owner = message.kind === 'response' ? this.#open.get(message.id) : this.#ownerOf(message);
    if (owner) owner.receive(message, this.main);
    else if (message.kind === 'call') this.stray$.next(toHeard(message, this.main));
    return true;
  }

  #ownerOf(frame: McpCall): OpenRequest | undefined {
    const { params, meta } = frame;
    const named = params.progressToken ?? meta[EXACT.call] ?? meta[META.subscriptionId];
    if (named !== undefined) return this.#open.get(named);
    const [call, ...others] = [...this.#open.values()].filter(
      (open) => open.method === 'tools/call',
    );
    return call && others.length === 0 && this.#unnamed.mayGoTo(call.caller, frame)
      ? call
      : undefined;
  }
}

const isStream = ({ status, headers }: Response): boolean =>
  status !== 202 && /^text\/event-stream/i.test(headers.get('content-type') ?? '');

const toHeard = (call: McpCall, via: Transport): Heard => ({
  ...call,
  reply: (body) =>
    void via.send({ jsonrpc: '2.0', id: call.id, ...body } as JSONRPCMessage).catch(noop),
});

export const hasToken = (headers: HttpHeaders | undefined): boolean =>
  new Headers(headers).has('authorization');

/** A call's own token goes before that of the `authProvider`. */
export function withHeaders(
  { authProvider, headers }: HttpSettings,
  more: HttpHeaders = {},
): HttpSettings {
  const all = new Headers(headers);
  for (const [name, value] of Object.entries(more)) all.set(name, value);
  const merged: Record<string, string> = {};
  all.forEach((value, name) => (merged[name] = value));
  return { authProvider: hasToken(more) ? undefined : authProvider, headers: merged };
}

const transportTo = (
  sdk: Sdk,
  url: URL,
  { authProvider, headers }: HttpSettings,
  options: StreamableHTTPClientTransportOptions,
): StreamableHTTPClientTransport =>
  new sdk.StreamableHTTPClientTransport(url, {
    authProvider,
    requestInit: { headers },
    ...options,
  });
