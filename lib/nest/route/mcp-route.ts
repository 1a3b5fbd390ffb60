import type { Server, Socket } from 'node:net';
import { UnauthorizedException } from '@nestjs/common';
import type { AbstractHttpAdapter, HttpAdapterHost } from '@nestjs/core';
import { catchError, of, throwError } from 'rxjs';
import { internalsOf, type App } from '../../core/app/app.js';
import type { Principal } from '../../core/app/principal.js';
import { result$ } from '../../core/running/result.js';
import { METADATA_PATH, metadataPathOf } from '../../mcp/http/authentication.js';
import { HttpEndpoint } from '../../mcp/http/endpoint.js';
import { MCP_OPTION_NAMES, toPath, type McpOptions } from '../../mcp/http/options.js';
import { OpenResponses } from '../../mcp/node/node-adapter.js';
import { ensure, type OnError } from '../../protocol/errors.js';
import type { Shutdown } from '../../util/operators/shutdown.js';
import { reportUnknownOptions } from '../../util/unknown-options.js';
import type { RouteOptions } from '../options.js';
import { express } from './express.js';
import { fastify } from './fastify.js';
import type { Platform, Serve } from './platform.js';

/**
 * A client that runs on Node's `fetch` opens a spare connection whenever it cancels a call, and a
 * server's `close` waits for one that has yet to send a request. Gives the function that ends them.
 */
function trackUnusedConnections(server: Server): () => void {
  const sockets = new Set<Socket>();
  function track(socket: Socket): void {
    sockets.add(socket.once('close', () => sockets.delete(socket)));
  }
  server.on('connection', track).on('secureConnection', track);
  return () => sockets.forEach((socket) => socket.bytesRead === 0 && socket.destroy());
}

const PLATFORMS: Record<string, Platform> = { express, fastify };

function platformOf(adapter: AbstractHttpAdapter): Platform {
  const platform = PLATFORMS[adapter.getType()];
  ensure(platform, 'TesseronModule', `http needs Express or Fastify, not ${adapter.getType()}`);
  return platform;
}

function routePath(option: string, text: string): string {
  const path = toPath(option, text);
  ensure(
    /^[\w/.~-]+$/.test(path) && !/[?#]/.test(text),
    option,
    `${JSON.stringify(text)} is not a plain path`,
  );
  return path;
}

/** In Nest, the way to refuse a caller is to throw. */
const refusingAsNest =
  (
    authenticate: NonNullable<McpOptions['authenticate']>,
    onError: OnError,
  ): McpOptions['authenticate'] =>
  (request) =>
    result$<Principal | undefined>(() => authenticate(request), { onError }).pipe(
      catchError((error: unknown) =>
        error instanceof UnauthorizedException ? of(undefined) : throwError(() => error),
      ),
    );

/** The MCP endpoint on the application's own server. With no such server, it does nothing. */
export class McpRoute {
  readonly #endpoint: HttpEndpoint;
  readonly #path: string;
  readonly #otherPaths: string[];
  readonly #responses: OpenResponses;
  #endUnusedConnections?: () => void;

  constructor(
    app: App,
    { path = '/mcp', ...options }: RouteOptions,
    private readonly host: HttpAdapterHost,
  ) {
    const { onError } = internalsOf(app);
    const { authenticate, resourceMetadata, health } = options;
    reportUnknownOptions('TesseronModule, http', options, MCP_OPTION_NAMES, onError);
    this.#endpoint = new HttpEndpoint(app, {
      ...options,
      authenticate:
        typeof authenticate === 'function' ? refusingAsNest(authenticate, onError) : authenticate,
    });
    this.#responses = new OpenResponses(this.#endpoint, () => this.shutdown.stopping$.ended);
    this.#path = routePath('http.path', path);
    this.#otherPaths = [
      ...(resourceMetadata ? [METADATA_PATH, metadataPathOf(resourceMetadata.resource)] : []),
      ...(health === undefined ? [] : [routePath('http.health', health)]),
    ];
    // A testing module gets its adapter only after its providers.
    host.init$.subscribe(() => {
      const adapter = host.httpAdapter;
      if (adapter) platformOf(adapter).prepare?.(adapter, this.#path);
    });
  }

  get shutdown(): Shutdown {
    return this.#endpoint.shutdown;
  }

  /** From now on the application works on tasks, so all of its modules have to be ready. */
  start(): void {
    this.#endpoint.start();
  }

  mount(): void {
    const adapter = this.host.httpAdapter;
    if (!adapter) return;
    for (const path of new Set([this.#path, ...this.#otherPaths]))
      platformOf(adapter).mount(adapter, path, this.#serve);
    this.#endUnusedConnections = trackUnusedConnections(adapter.getHttpServer() as Server);
  }

  /** Ends the open responses, for which the server's own `close` would wait. */
  endResponses(): Promise<void> {
    return this.#responses.end();
  }

  /** Call this just before the server closes. */
  release(): void {
    this.#endUnusedConnections?.();
  }

  readonly #serve: Serve = (platformRequest, req, res) =>
    this.#responses.answer(req, res, { platformRequest });
}
