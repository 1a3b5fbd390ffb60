import { NEVER, type OperatorFunction } from 'rxjs';
import { internalsOf, type App, type HandleOptions } from '../core/app/app.js';
import type { Principal } from '../core/app/principal.js';
import { withoutUndefined } from '../protocol/json-values.js';
import { withLimits } from '../protocol/limits.js';
import { wellFormedCopy } from '../tools/well-formed.js';
import type { Shutdown } from '../util/operators/shutdown.js';
import { reportUnknownOptions } from '../util/unknown-options.js';
import type { Backplane } from './backplane/backplane.js';
import { sharedTurns } from './backplane/shared-turns.js';
import { runTasks } from './held/task-runner.js';
import { STREAM_LIMITS, type McpLimits } from './limits.js';
import { Server } from './server.js';
import { streamSession, type McpFrame, type StreamOptions } from './session.js';
import type { ServerSettings } from './settings.js';
import { inSpan } from './telemetry.js';

export interface OwnServerOptions extends Pick<HandleOptions, 'maskErrors' | 'promiseError'> {
  readonly limits: McpLimits;
  readonly backplane?: Backplane | undefined;
}

/** Starts the MCP server of an app that runs in this process. */
export function startOwnServer(app: App, options: OwnServerOptions, shutdown: Shutdown): Server {
  const { maskErrors, promiseError, limits, backplane } = options;
  const { onError, handleFor, shareTurns } = internalsOf(app);
  const {
    id,
    name,
    title = name,
    version = '0.0.0',
    description,
    icons,
  } = wellFormedCopy(handleFor({}).info);
  const { nesting } = limits;
  const appsFor: ServerSettings['appsFor'] = (principal, platformRequest) => ({
    current: new Map([
      [id, handleFor({ principal, platformRequest, maskErrors, promiseError, nesting })],
    ]),
    changed$: NEVER,
  });
  const info = withoutUndefined({ name: id, title, version, icons });
  const server = new Server(
    { info, instructions: description, appsFor, limits, backplane, warn: onError },
    shutdown,
  );
  runTasks(server);
  if (backplane) shutdown.add(shareTurns(sharedTurns(server.shared, server.replicas)));
  return server;
}

/** The options of `mcpSession()`. */
export interface McpSessionOptions {
  /** Who the client is, for `ctx.principal`, `allow` and `scopes`. */
  readonly principal?: Principal | undefined;
  /** Shows the client the message of a `TesseronError` alone. Default: off. */
  readonly maskErrors?: boolean | undefined;
  /** By default no result is cut, and any number of calls may be open. */
  readonly limits?: Partial<
    Pick<McpLimits, 'nesting' | 'invocations' | 'subscriptions' | 'tasks' | 'resultChars'>
  >;
}

/** `mcpSession`, with what only stdio and the test kit set. */
export function ownSession(
  app: App,
  options: McpSessionOptions &
    Pick<StreamOptions, 'handled$'> &
    Pick<HandleOptions, 'promiseError'>,
): OperatorFunction<unknown, McpFrame> {
  const limits = withLimits<McpLimits>(STREAM_LIMITS, options.limits);
  const start = (shutdown: Shutdown): Server =>
    startOwnServer(app, { ...options, limits }, shutdown);
  return streamSession(start, { ...options, observe: inSpan });
}

/**
 * The whole MCP server as an operator, from a client's parsed frames to the server's, in both
 * eras. Each subscription serves one client. The end of the source is the transport closing, and
 * the output never errors.
 *
 * ```ts
 * inbound$.pipe(mcpSession(app)).subscribe((frame) => port.postMessage(frame));
 * ```
 */
export function mcpSession(
  app: App,
  options: McpSessionOptions = {},
): OperatorFunction<unknown, McpFrame> {
  const known = ['principal', 'maskErrors', 'limits'] as const;
  reportUnknownOptions('mcpSession()', options, known, internalsOf(app).onError);
  return ownSession(app, options);
}
