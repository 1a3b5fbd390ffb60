import type { ServerResponse } from 'node:http';
import type { Server, Socket } from 'node:net';
import type { AbstractHttpAdapter, HttpAdapterHost } from '@nestjs/core';
import type { App } from '../../core/app/app.js';
import { METADATA_PATH } from '../../mcp/http/authentication.js';
import { LAST_ANSWERS_MS } from '../../mcp/http/endpoint.js';
import { mcpHandler, type McpHandler } from '../../mcp/http/mcp-handler.js';
import { ensure } from '../../protocol/errors.js';
import { after } from '../../util/deadline.js';
import type { RouteOptions } from '../options.js';
import { httpRequests } from '../platform-request.js';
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

function routePath(text: string): string {
  const path = `/${text.trim().replace(/^\/+|\/+$/g, '')}`;
  ensure(/^[\w/.~-]+$/.test(path), 'http.path', `${JSON.stringify(text)} is not a plain path`);
  return path;
}

/** The MCP endpoint on the application's own server. With no such server, it does nothing. */
export class McpRoute {
  readonly #handler: McpHandler;
  readonly #path: string;
  readonly #metadataPaths: string[];
  readonly #answering = new Map<ServerResponse, Promise<unknown>>();
  #isClosing = false;
  #endUnusedConnections?: () => void;

  constructor(
    app: App,
    { path = '/mcp', ...options }: RouteOptions,
    private readonly host: HttpAdapterHost,
  ) {
    this.#handler = mcpHandler(app, options);
    this.#path = routePath(path);
    const resource = options.resourceMetadata?.resource;
    this.#metadataPaths = resource
      ? [METADATA_PATH, METADATA_PATH + new URL(resource).pathname.replace(/\/$/, '')]
      : [];
    // A testing module gets its adapter only after its providers.
    host.init$.subscribe(() => {
      const adapter = host.httpAdapter;
      if (adapter) platformOf(adapter).prepare?.(adapter, this.#path);
    });
  }

  mount(): void {
    const adapter = this.host.httpAdapter;
    if (!adapter) return;
    for (const path of new Set([this.#path, ...this.#metadataPaths]))
      platformOf(adapter).mount(adapter, path, this.#serve);
    this.#endUnusedConnections = trackUnusedConnections(adapter.getHttpServer() as Server);
  }

  /** Ends every response too, since the server's own `close` would wait for them. */
  async drain(): Promise<void> {
    this.#isClosing = true;
    await this.#handler.close();
    const lastChance = after(LAST_ANSWERS_MS, () => {
      for (const res of this.#answering.keys()) res.destroy();
    });
    await Promise.all(this.#answering.values());
    lastChance.unsubscribe();
  }

  /** For the moment before the server closes. */
  release(): void {
    this.#endUnusedConnections?.();
  }

  readonly #serve: Serve = (request, req, res) => {
    // A connection that falls idle after the server's `close` would hold it up.
    if (this.#isClosing && req.httpVersionMajor === 1) res.setHeader('connection', 'close');
    const answered = httpRequests.run(request, () => this.#handler.node(req, res));
    this.#answering.set(
      res,
      answered.then(() => this.#answering.delete(res)),
    );
  };
}
