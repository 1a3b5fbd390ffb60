import type { Redis, RedisOptions } from 'ioredis';
import { backplaneOf, type Backplane } from '../mcp/backplane/backplane.js';
import { ensure } from '../protocol/errors.js';
import { recordOf } from '../protocol/json-values.js';
import { parseUrl } from '../util/local-access.js';
import { reconnectDelay, type Dial } from './connections.js';
import { loadPackages } from './packages.js';
import { RedisState } from './redis-state.js';

/** An ioredis client. Only its settings are used, and it is never closed. */
export interface RedisClient {
  readonly options: { readonly keyPrefix?: string | undefined; readonly db?: number | undefined };
  duplicate(): unknown;
}

/** The options of `redisBackplane()`. */
export interface RedisBackplaneOptions {
  /** Starts every key and channel, before the app's id. Default: `tesseron`. */
  readonly prefix?: string;
}

const ALWAYS: RedisOptions = {
  keyPrefix: '',
  lazyConnect: false,
  retryStrategy: reconnectDelay,
};

/**
 * Lets an app's replicas serve each other's clients. Each server that is given it connects when it
 * starts, and closes its connections when it stops.
 *
 * ```ts
 * serveHttp(app, { authenticate, backplane: redisBackplane('redis://localhost:6379') });
 * ```
 */
export function redisBackplane(
  redis: string | RedisClient,
  { prefix = 'tesseron' }: RedisBackplaneOptions = {},
): Backplane {
  const label = 'redisBackplane()';
  const isUrl =
    typeof redis === 'string' && /^rediss?:$/.test(parseUrl(redis.trim())?.protocol ?? '');
  const isClient =
    typeof redis === 'object' &&
    typeof redis?.duplicate === 'function' &&
    !recordOf(redis).isCluster;
  ensure(
    isUrl || isClient,
    label,
    'it takes a redis:// or rediss:// URL, or an ioredis client that is no cluster',
  );
  ensure(typeof prefix === 'string' && prefix !== '', label, 'prefix must be a non-empty string');
  const packages = loadPackages();

  const dial: Dial = (options) =>
    typeof redis === 'string'
      ? new packages.Redis(
          redis.trim().replace(/^\w+/, (scheme) => scheme.toLowerCase()),
          { ...ALWAYS, ...options },
        )
      : (redis as Redis).duplicate({ ...ALWAYS, ...options });
  const ownPrefix = typeof redis === 'string' ? '' : (redis.options.keyPrefix ?? '');
  // The braces mark where a prefix ends, whatever it holds.
  return backplaneOf(
    (appId, onError) =>
      new RedisState(packages, dial, `${ownPrefix}${prefix}:{${appId}}:`, onError),
  );
}
