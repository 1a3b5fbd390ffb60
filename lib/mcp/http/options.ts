import type { Principal } from '../../core/app/principal.js';
import type { HandlerResult } from '../../core/running/result.js';
import { ensure } from '../../protocol/errors.js';
import { withLimits } from '../../protocol/limits.js';
import type { ShutdownTimes } from '../../util/operators/shutdown.js';
import { isBackplane, type Backplane } from '../backplane/backplane.js';
import { HTTP_LIMITS, type McpLimits } from '../limits.js';

/** Tells clients where to get a token (RFC 9728). */
export interface ResourceMetadata {
  /** The public URL of this endpoint. */
  readonly resource: string;
  /** The issuers of the tokens that `authenticate` takes. */
  readonly authorizationServers: readonly string[];
  readonly scopesSupported?: readonly string[];
}

/** What `mcpHandler()` and `serveHttp()` both take. */
export interface McpOptions {
  /** Says who sent a request, or `undefined` for a 401. Without it, only this machine is served. */
  readonly authenticate?: (request: Request) => HandlerResult<Principal | undefined>;
  readonly resourceMetadata?: ResourceMetadata;
  /** The names that `Host` may have. Default: local ones, or any with `authenticate`. */
  readonly allowedHosts?: readonly string[];
  /** The other websites that may call, such as `https://app.example.com`. They get CORS. */
  readonly allowedOrigins?: readonly string[];
  /** Shows a client the message of a `TesseronError` alone. Default: on with `authenticate`. */
  readonly maskErrors?: boolean;
  /** How long a shutdown lets open calls finish. Default: 10,000 ms. */
  readonly drainMs?: number;
  /** How long new calls are still served after the stop, while a balancer turns away. Default: 0. */
  readonly drainDelayMs?: number;
  /** A path that needs no token: 200 while the server is ready, and otherwise 503. */
  readonly health?: string;
  /** What the app's replicas share. Default: nothing, so each client has to stay with one replica. */
  readonly backplane?: Backplane | undefined;
  readonly limits?: Partial<McpLimits>;
}

export const MCP_OPTION_NAMES = [
  'authenticate',
  'resourceMetadata',
  'allowedHosts',
  'allowedOrigins',
  'maskErrors',
  'drainMs',
  'drainDelayMs',
  'health',
  'backplane',
  'limits',
] as const;

export interface ResolvedOptions extends McpOptions, ShutdownTimes {
  readonly maskErrors: boolean;
  readonly drainMs: number;
  readonly drainDelayMs: number;
  readonly limits: McpLimits;
}

/** A path as people type it, in the form that a request has. */
export function toPath(option: string, typed: unknown): string {
  ensure(typeof typed === 'string', option, 'it must be a string');
  return new URL(`http://host/${typed.trim().replace(/^\/+|\/+$/g, '')}`).pathname;
}

export function resolveOptions(options: McpOptions): ResolvedOptions {
  const {
    authenticate,
    maskErrors = !!authenticate,
    drainMs = 10_000,
    drainDelayMs = 0,
    backplane,
  } = options;
  ensure(
    authenticate === undefined || typeof authenticate === 'function',
    'authenticate',
    'it must be a function',
  );
  ensure(typeof maskErrors === 'boolean', 'maskErrors', 'it must be true or false');
  for (const [name, ms] of Object.entries({ drainMs, drainDelayMs }))
    ensure(typeof ms === 'number' && ms >= 0, name, 'it must be 0 or more');
  ensure(
    backplane === undefined || isBackplane(backplane),
    'backplane',
    'it must come from redisBackplane()',
  );
  const health = options.health === undefined ? undefined : toPath('health', options.health);
  return {
    ...options,
    maskErrors,
    drainMs,
    drainDelayMs,
    health,
    limits: withLimits(HTTP_LIMITS, options.limits),
  };
}
