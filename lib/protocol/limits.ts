import { ensure, ErrorCode, TesseronError } from './errors.js';
import { withoutUndefined } from './json-values.js';

/** The bounds on what one connection may cost. */
export interface Limits {
  /** The size of a frame. Default: 16 MiB. */
  frameBytes: number;
  /** The size of a frame, or of a WebSocket upgrade, before a bind. Default: 4 KiB. */
  unboundFrameBytes: number;
  /** Levels of objects and arrays in a frame. Default: 512. */
  nesting: number;
  /** Open invocations, and as many open reads. Default: 10,000. */
  invocations: number;
  /** Resource subscriptions. Default: 10,000. */
  subscriptions: number;
  /** Frames that wait for the welcome. Default: 10,000. */
  heldFrames: number;
  /** The wait for a bind, and for a welcome. Default: 10,000 ms. */
  handshakeMs: number;
  /** Unsent bytes past which only the newest progress, values and lists wait. Default: 8 MiB. */
  unsentBytes: number;
  /** Unsent bytes past which 10 s with nothing read close the connection. Default: 64 MiB. */
  unsentBytesHard: number;
}

export const MIB = 1024 * 1024;

export const DEFAULT_LIMITS: Limits = {
  frameBytes: 16 * MIB,
  unboundFrameBytes: 4096,
  nesting: 512,
  invocations: 10_000,
  subscriptions: 10_000,
  heldFrames: 10_000,
  handshakeMs: 10_000,
  unsentBytes: 8 * MIB,
  unsentBytesHard: 64 * MIB,
};

/** The defaults, with the settings in their place. It throws if one is unknown or no count. */
export function withLimits<T extends Record<keyof T, number>>(
  defaults: T,
  settings: Partial<T> = {},
): T {
  const limits = { ...defaults, ...withoutUndefined(settings) };
  for (const [name, value] of Object.entries<number>(limits)) {
    const label = `limits.${name}`;
    ensure(
      name in defaults,
      label,
      `it is not a limit. The limits are ${Object.keys(defaults).join(', ')}`,
    );
    ensure(value > 0 && Math.floor(value) === value, label, 'it must be a positive integer');
  }
  return limits;
}

export const resolveLimits = (settings?: Partial<Limits>): Limits =>
  withLimits(DEFAULT_LIMITS, settings);

export const overLimit = (
  limits: Limits,
  name: keyof Limits,
  what = 'Over the limit',
): TesseronError =>
  new TesseronError(ErrorCode.InternalError, `${what}: limits.${name} is ${limits[name]}`);
