import { DEFAULT_LIMITS, MIB } from '../protocol/limits.js';

/**
 * The bounds on what a client may cost. Counts hold for each principal and, but for
 * `callsPerMinute`, for each process. `Infinity` lifts a limit.
 */
export interface McpLimits {
  /** The size of a request's body. Default: 4 MiB. */
  bodyBytes: number;
  /** Levels of objects and arrays in a message. Default: 512. */
  nesting: number;
  /** Sessions of 2025 clients. Default: 1,000. */
  sessions: number;
  /** How long a session lasts with no open request. Default: 30 minutes. */
  sessionIdleMs: number;
  /** Open calls, prompts, reads and completions. Default: 10,000. */
  invocations: number;
  /** Watched resources. Default: 10,000. */
  subscriptions: number;
  /** Tasks that are running or kept. Default: 1,000. */
  tasks: number;
  /** New calls of tools and prompts, across all replicas. Default: `Infinity`. */
  callsPerMinute: number;
  /** The length past which a result is cut. Default: 100,000. */
  resultChars: number;
}

export const HTTP_LIMITS: McpLimits = {
  bodyBytes: 4 * MIB,
  nesting: DEFAULT_LIMITS.nesting,
  sessions: 1000,
  sessionIdleMs: 30 * 60_000,
  invocations: DEFAULT_LIMITS.invocations,
  subscriptions: DEFAULT_LIMITS.subscriptions,
  tasks: 1000,
  callsPerMinute: Infinity,
  resultChars: 100_000,
};

/** For one client on a stream of its own, whose session lasts as long as that stream. */
export const STREAM_LIMITS: McpLimits = {
  ...HTTP_LIMITS,
  sessionIdleMs: Infinity,
  invocations: Infinity,
  resultChars: Infinity,
};
