import {
  catchError,
  concat,
  defer,
  EMPTY,
  first,
  map,
  NEVER,
  of,
  repeat,
  retry,
  share,
  Subscription,
  switchMap,
  tap,
  throwError,
  timer,
  using,
  type Observable,
} from 'rxjs';
import type { ResourceChange } from '../../core/app/app-handle.js';
import type { HttpHeaders } from '../../mcp/http/exchange.js';
import {
  ensure,
  ErrorCode,
  hasCode,
  transportClosed,
  type OnError,
} from '../../protocol/errors.js';
import { isRecord, recordOf } from '../../protocol/json-values.js';
import { messageOf } from '../../protocol/message-of.js';
import { withValidHeaders } from '../../tools/listing/param-headers.js';
import { AWAIT_TASK, EXACT, type Tool } from '../../tools/mcp-shapes.js';
import { containedReporter } from '../../util/operators/contain.js';
import { OnceSubject } from '../../util/operators/once-subject.js';
import { reportUnknownOptions } from '../../util/unknown-options.js';
import {
  toClient,
  type Answer,
  type CallOptions,
  type Client,
  type ClientOptions,
  type ClientSource,
} from '../client.js';
import { paramHeadersFor, RemoteCall, taskIdOf, toAnswer } from './calls.js';
import { hasToken, McpConnection, withHeaders, type HttpSettings } from './connection.js';
import { answerRequests } from './questions.js';
import { byNameOrUri$, changes$, list$, read$, readingAgain } from './resources.js';

/** The options of `mcpClient()`. */
export interface McpClientOptions extends ClientOptions {
  /** For each HTTP request, such as `authorization`. */
  readonly headers?: Readonly<Record<string, string>> | undefined;
  /** The SDK's `authProvider`, for OAuth or for a token that changes. */
  readonly authProvider?: object | undefined;
}

/** One of the SDK's transports. */
interface AnyTransport {
  start(): Promise<void>;
  close(): Promise<void>;
}

const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 5000;
/** The retries take about three minutes, which is longer than a deploy keeps a task from its client. */
const MOST_TASK_RETRIES = 40;

const backOff$ = (error: unknown, failures: number): Observable<unknown> =>
  hasCode(error, ErrorCode.TransportClosed)
    ? timer(Math.min(FIRST_RETRY_MS * 2 ** (failures - 1), LONGEST_RETRY_MS))
    : throwError(() => error);

/** The connection of one client: opened at its first use, and again after a loss. */
class RenewedConnection extends Subscription {
  #current: McpConnection | undefined;
  #opening$: Observable<McpConnection> | undefined;
  #hasOpened = false;

  constructor(
    private readonly target: URL | AnyTransport,
    private readonly options: McpClientOptions,
    private readonly onError: OnError,
  ) {
    super();
  }

  /** A transport of the user's cannot be started again. */
  get canReconnect(): boolean {
    return this.target instanceof URL;
  }

  use$<T>(
    use$: (connection: McpConnection) => Observable<T>,
    headers?: HttpHeaders,
  ): Observable<T> {
    return defer(() => {
      const current = this.#current?.isUsable ? this.#current : undefined;
      // A session belongs to the token that opened it, so a call with its own must not share one.
      if (this.canReconnect && hasToken(headers) && !current?.isModern)
        return using(
          () => new Subscription(),
          (owner) => this.#open$(owner as Subscription, headers).pipe(switchMap(use$)),
        );
      if (current) return use$(current);
      this.#opening$ ??= this.#open$(this).pipe(
        tap({
          next: (opened) => (this.#current = opened),
          finalize: () => (this.#opening$ = undefined),
        }),
        share({ resetOnRefCountZero: false }),
      );
      return this.#opening$.pipe(switchMap(use$));
    });
  }

  /** Only a new session gets a new stream, so a connection that has lost its own is no use to a watch. */
  retireIfDeaf(): void {
    if (this.#current?.deaf$.ended && !this.#current.isModern) this.#current.retire();
  }

  /** The connection ends with its owner, even if that has ended during the handshake. */
  #open$(owner: Subscription, headers?: HttpHeaders): Observable<McpConnection> {
    return defer(async () => {
      if (this.#hasOpened && !this.canReconnect) throw transportClosed();
      this.#hasOpened = true;
      const connection = await McpConnection.open(
        this.target as URL,
        withHeaders(this.options as HttpSettings, headers),
        this,
      );
      connection.add(
        connection.stray$
          .pipe(answerRequests(this.options, (error) => this.onError(error)))
          .subscribe(),
      );
      this.add(connection);
      owner.add(connection);
      return connection;
    });
  }
}

/** A 2026 client over HTTP has to leave out a tool whose `x-mcp-header` breaks the rules. */
function tools$(connection: McpConnection, headers?: HttpHeaders): Observable<Tool[]> {
  function isUsable(tool: Record<string, unknown>): boolean {
    let isSound = typeof tool.name === 'string' && isRecord(tool.inputSchema);
    if (isSound && connection.isModern && connection.hasHeaders)
      withValidHeaders(recordOf(tool.inputSchema), () => (isSound = false));
    return isSound;
  }
  if (!connection.capabilities.tools) return of([]);
  return list$(connection, 'tools/list', 'tools', headers).pipe(
    map((tools) => tools.filter(isUsable) as unknown as Tool[]),
  );
}

function toTarget(target: string | URL | AnyTransport): URL | AnyTransport {
  if (typeof target === 'object' && target !== null && 'start' in target) return target;
  const page = (globalThis.location as Location | undefined)?.href;
  const text = String(target).trim();
  const url = URL.canParse(text, page) ? new URL(text, page) : undefined;
  ensure(
    url && /^https?:$/.test(url.protocol),
    'mcpClient()',
    "it takes an http or https URL, or one of the SDK's transports",
  );
  return url;
}

/**
 * A client of an MCP server, in Node or in a page. It connects at its first use. Give it the type
 * of a record of the server's actions, and its calls are typed.
 *
 * ```ts
 * const shop = mcpClient<typeof actions>('https://shop.example.com/mcp');
 * query$.pipe(switchMap((query) => shop.call$('search', { query })));
 * ```
 */
export function mcpClient<Actions = unknown>(
  target: string | URL | AnyTransport,
  options: McpClientOptions = {},
): Client<Actions> {
  const onError = containedReporter();
  reportUnknownOptions(
    'mcpClient()',
    options,
    ['headers', 'authProvider', 'onElicit', 'onSample'],
    onError,
  );
  const connections = new RenewedConnection(toTarget(target), options, onError);
  const closed$ = new OnceSubject<unknown>();
  // The calls hear the value first, and so send their cancels before the connection goes.
  closed$.subscribe({ complete: () => connections.unsubscribe() });
  const listed = new WeakMap<McpConnection, Tool[]>();

  /** In 2026 some arguments go in headers too, and only the tool's schema says which. */
  function headersFor$(
    connection: McpConnection,
    name: string,
    input: unknown,
    own?: HttpHeaders,
  ): Observable<HttpHeaders> {
    if (!connection.isModern || !connection.hasHeaders) return of({});
    const known = listed.get(connection);
    const list$ = known?.some((tool) => tool.name === name)
      ? of(known)
      : tools$(connection, own).pipe(tap((tools) => listed.set(connection, tools)));
    return list$.pipe(
      map((tools) =>
        paramHeadersFor(
          tools.find((tool) => tool.name === name),
          input,
        ),
      ),
    );
  }

  /** Waiting for a task does no harm twice, so it goes on across a deploy. */
  function followed$(
    call: RemoteCall,
    taskId: string,
    headers: HttpHeaders | undefined,
    isKnown: boolean,
  ): Observable<Answer> {
    const awaiting = { name: AWAIT_TASK, arguments: { taskId } };
    const retries = (): number => (isKnown && connections.canReconnect ? MOST_TASK_RETRIES : 0);
    return connections
      .use$((connection) => call.result$(connection, awaiting), headers)
      .pipe(
        tap(() => (isKnown = true)),
        retry({
          delay(error, failures) {
            if (failures > retries()) return throwError(() => error as unknown);
            if (failures === 1 && hasCode(error, ErrorCode.TransportClosed))
              call.warn(`Lost the server. Trying again to reach the task ${taskId}`);
            return backOff$(error, failures);
          },
        }),
        repeat(),
        first((result) => taskIdOf(result) === undefined),
        map(toAnswer),
      );
  }

  function call$(name: string, input: unknown, callOptions: CallOptions): Observable<Answer> {
    const { headers, onTask } = callOptions;
    const meta = onTask ? { [EXACT.taskAtOnce]: true } : {};
    function on$(connection: McpConnection): Observable<Answer> {
      const call = new RemoteCall(callOptions, onError);
      let isAnswered = false;

      function rest$(result: Record<string, unknown>): Observable<Answer> {
        call.taskId = taskIdOf(result);
        if (call.taskId === undefined) return of(toAnswer(result));
        onTask?.(call.taskId);
        return followed$(call, call.taskId, headers, true);
      }

      function cancelTask(): void {
        if (isAnswered || onTask || call.taskId === undefined) return;
        const cancel = { name: AWAIT_TASK, arguments: { taskId: call.taskId, cancel: true } };
        connection.tell('tools/call', cancel, { headers });
      }

      return headersFor$(connection, name, input, headers).pipe(
        switchMap((paramHeaders) =>
          call.result$(connection, { name, arguments: input }, meta, paramHeaders),
        ),
        // The tool may have changed, so the next call lists it again.
        tap({ error: () => listed.delete(connection) }),
        switchMap(rest$),
        tap({
          next: () => (isAnswered = true),
          unsubscribe: cancelTask,
          finalize: () => call.unsubscribe(),
        }),
      );
    }
    return connections.use$(on$, headers);
  }

  /** Once it has worked, a stream that is lost is opened again, later and later. */
  function reconnecting$<T>(
    stream$: (connection: McpConnection, hasWorked: () => boolean) => Observable<T>,
  ): Observable<T> {
    return defer(() => {
      let hasWorked = false;
      connections.retireIfDeaf();
      return connections
        .use$((connection) => stream$(connection, () => hasWorked))
        .pipe(
          tap(() => (hasWorked = true)),
          retry({
            resetOnSuccess: true,
            delay: (error, failures) =>
              hasWorked && connections.canReconnect
                ? backOff$(error, failures)
                : throwError(() => error as unknown),
          }),
        );
    });
  }

  function watch$(
    connection: McpConnection,
    nameOrUri: string,
    hasWorked: () => boolean,
  ): Observable<ResourceChange> {
    function ofFailedRead$(error: unknown): Observable<ResourceChange> {
      // A read times out if the resource has no value yet.
      if (hasCode(error, ErrorCode.Timeout)) return EMPTY;
      if (hasCode(error, ErrorCode.HandlerError)) return of({ failure: messageOf(error) });
      throw error;
    }
    const values$ = (uri: string): Observable<ResourceChange> =>
      changes$(connection, uri).pipe(
        readingAgain(
          read$(connection, uri).pipe(
            map((value) => ({ value })),
            catchError(ofFailedRead$),
          ),
        ),
      );
    return byNameOrUri$(connection, nameOrUri, values$).pipe(
      catchError((error: unknown) =>
        hasWorked() && hasCode(error, ErrorCode.ActionNotFound) ? EMPTY : throwError(() => error),
      ),
    );
  }

  const source: ClientSource = {
    closed$,
    call$,
    task$: (id, callOptions) =>
      using(
        () => new RemoteCall(callOptions, onError),
        (call) => followed$(call as RemoteCall, id, callOptions.headers, false),
      ),
    read$: (nameOrUri) =>
      connections.use$((connection) =>
        byNameOrUri$(connection, nameOrUri, (uri) => read$(connection, uri)),
      ),
    watch$: (nameOrUri) =>
      reconnecting$((connection, hasWorked) => watch$(connection, nameOrUri, hasWorked)),
    listing$: reconnecting$((connection) => {
      const changed$ = recordOf(connection.capabilities.tools).listChanged
        ? changes$(connection)
        : concat(of(true), NEVER);
      return changed$.pipe(readingAgain(tools$(connection)));
    }),
  };
  return toClient(source, options, onError);
}
