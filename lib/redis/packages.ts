import { createRequire } from 'node:module';
import type * as bullmq from 'bullmq';
import type * as ioredis from 'ioredis';
import type * as limiters from 'rate-limiter-flexible';
import type * as semaphores from 'redis-semaphore';

const NAMES = ['ioredis', 'bullmq', 'rate-limiter-flexible', 'redis-semaphore'];

export type Packages = Pick<typeof ioredis, 'Redis'> &
  Pick<typeof bullmq, 'Queue' | 'Worker' | 'WaitingError'> &
  Pick<typeof limiters, 'RateLimiterRedis'> &
  Pick<typeof semaphores, 'Mutex'>;

/** They are optional peers. A static import of one that is missing could not say what to install. */
export function loadPackages(): Packages {
  const require = createRequire(import.meta.url);
  try {
    NAMES.forEach((name) => require.resolve(name));
  } catch (cause) {
    throw new Error(`redisBackplane() needs four packages. Run: npm install ${NAMES.join(' ')}`, {
      cause,
    });
  }
  return Object.assign({}, ...NAMES.map((name) => require(name) as object)) as Packages;
}
