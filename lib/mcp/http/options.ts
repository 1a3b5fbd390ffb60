import type { Principal } from '../../core/app/principal.js';
import type { HandlerResult } from '../../core/running/result.js';
import { ensure } from '../../protocol/errors.js';
import { withoutUndefined } from '../../protocol/json-values.js';
import { DEFAULT_LIMITS, MIB } from '../../protocol/limits.js';

/** The bounds on what a client may cost. Counts hold for each principal. `Infinity` lifts one. */
export interface McpLimits {
  /** The size of a request's body. Default: 4 MiB. */
  bodyBytes: number;
  /** Levels of objects and arrays in a body. Default: 512. */
  nesting: number;
  /** Sessions of 2025 clients. Default: 1,000. */
  sessions: number;
  /** How long a session lasts with no open request. Default: 30 minutes. */
  sessionIdleMs: number;
  /** Open calls, prompts, reads and completions. Default: 10,000. */
  invocations: number;
  /** Watched resources. Default: 10,000. */
  subscriptions: number;
  /** The length past which a result is cut. Default: 100,000. */
  resultChars: number;
}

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
  readonly limits?: Partial<McpLimits>;
}

export const OPTION_NAMES = [
  'authenticate',
  'resourceMetadata',
  'allowedHosts',
  'allowedOrigins',
  'maskErrors',
  'drainMs',
  'limits',
] as const;

const DEFAULTS: McpLimits = {
  bodyBytes: 4 * MIB,
  nesting: DEFAULT_LIMITS.nesting,
  sessions: 1000,
  sessionIdleMs: 30 * 60_000,
  invocations: DEFAULT_LIMITS.invocations,
  subscriptions: DEFAULT_LIMITS.subscriptions,
  resultChars: 100_000,
};

export interface ResolvedOptions extends McpOptions {
  readonly maskErrors: boolean;
  readonly drainMs: number;
  readonly limits: McpLimits;
}

export function resolveOptions(options: McpOptions): ResolvedOptions {
  const { authenticate, maskErrors = !!authenticate, drainMs = 10_000 } = options;
  ensure(
    authenticate === undefined || typeof authenticate === 'function',
    'authenticate',
    'it must be a function',
  );
  ensure(typeof maskErrors === 'boolean', 'maskErrors', 'it must be true or false');
  ensure(typeof drainMs === 'number' && drainMs >= 0, 'drainMs', 'it must be 0 or more');
  const limits = { ...DEFAULTS, ...withoutUndefined(options.limits ?? {}) };
  for (const [name, value] of Object.entries(limits)) {
    ensure(name in DEFAULTS, `limits.${name}`, `it is none of ${Object.keys(DEFAULTS).join(', ')}`);
    const isCount = value === Infinity || Number.isInteger(value);
    ensure(isCount && value > 0, `limits.${name}`, 'it must be a positive integer');
  }
  return { ...options, maskErrors, drainMs, limits };
}
