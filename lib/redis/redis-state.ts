import type { ChainableCommander } from 'ioredis';
import {
  concat,
  concatWith,
  defer,
  finalize,
  map,
  NEVER,
  noop,
  of,
  Subscription,
  switchMap,
  type Observable,
} from 'rxjs';
import type {
  JobRunner,
  ReadOptions,
  RecordFields,
  SharedState,
} from '../mcp/backplane/backplane.js';
import type { OnError } from '../protocol/errors.js';
import { Connections, type Dial } from './connections.js';
import { LOCK_MS, lockLost$, toExpiry } from './expiry.js';
import type { Packages } from './packages.js';
import { RedisJobs } from './redis-jobs.js';

const UPDATE_IF_THERE = `
  if redis.call('exists', KEYS[1]) == 0 then return 0 end
  if ARGV[2] then redis.call('hset', KEYS[1], ARGV[1], ARGV[2]) else redis.call('hdel', KEYS[1], ARGV[1]) end
  return 1`;

/** Gives the first reply of commands that travel together. */
async function firstReply(commands: ChainableCommander): Promise<unknown> {
  const replies = (await commands.exec()) ?? [];
  for (const [error] of replies) if (error) throw error;
  return replies[0]?.[1];
}

/** The backplane of one server, on Redis. */
export class RedisState extends Subscription implements SharedState {
  readonly isUp$: Observable<boolean>;
  readonly #redis: Connections;
  readonly #jobs: RedisJobs;
  /** Channels ignore the number of the database, so their names have it. */
  readonly #channelPrefix: string;

  constructor(
    private readonly packages: Packages,
    dial: Dial,
    private readonly prefix: string,
    onError: OnError,
  ) {
    super();
    this.#redis = new Connections(dial, onError);
    this.#jobs = new RedisJobs(packages, dial, this.#redis, prefix);
    this.add(this.#jobs);
    this.add(this.#redis);
    this.isUp$ = this.#redis.isUp$;
    this.#channelPrefix = `${prefix}${this.#redis.commands.options.db ?? 0}:`;
  }

  get$(key: string, { only, keepMs }: ReadOptions = {}): Observable<RecordFields | undefined> {
    return this.#redis.command$(async (redis) => {
      const name = this.prefix + key;
      const reading = only ? redis.pipeline().hmget(name, ...only) : redis.pipeline().hgetall(name);
      const reply = await firstReply(
        keepMs === undefined ? reading : reading.pexpire(name, toExpiry(keepMs)),
      );
      const entries = only
        ? only.map((field, at) => [field, (reply as unknown[])[at]])
        : Object.entries(reply as object);
      const present = entries.filter(([, value]) => value !== null);
      return present.length > 0 ? (Object.fromEntries(present) as RecordFields) : undefined;
    });
  }

  set$(key: string, fields: RecordFields, keepMs: number): Observable<unknown> {
    const name = this.prefix + key;
    return this.#redis.command$((redis) =>
      firstReply(redis.multi().hset(name, fields).pexpire(name, toExpiry(keepMs))),
    );
  }

  update$(key: string, field: string, value: string | undefined): Observable<boolean> {
    const change = value === undefined ? [field] : [field, value];
    return this.#redis.command$(
      async (redis) => (await redis.eval(UPDATE_IF_THERE, 1, this.prefix + key, ...change)) === 1,
    );
  }

  delete$(key: string): Observable<unknown> {
    return this.#redis.command$((redis) => redis.del(this.prefix + key));
  }

  publish$(channel: string, text: string): Observable<unknown> {
    return this.#redis.command$((redis) => redis.publish(this.#channelPrefix + channel, text));
  }

  channel$(channel: string): Observable<string> {
    return this.#redis.channel$(this.#channelPrefix + channel);
  }

  lease$(key: string): Observable<'held' | 'busy' | 'lost'> {
    return defer(() => {
      const identifier = crypto.randomUUID();
      // The library's own renewal rejects unhandled when Redis is away, which ends the process.
      const options = {
        identifier,
        lockTimeout: LOCK_MS,
        refreshInterval: 0,
        acquireAttemptsLimit: 1,
        retryInterval: 0,
      };
      const mutex = (acquiredExternally?: true): InstanceType<Packages['Mutex']> =>
        new this.packages.Mutex(this.#redis.commands, this.prefix + key, {
          ...options,
          acquiredExternally,
        });
      const renewal$ = this.#redis.command$(() => mutex(true).tryAcquire());
      let mayBeOurs = true;
      return this.#redis
        .command$(() => mutex().tryAcquire())
        .pipe(
          switchMap((isHeld) => {
            mayBeOurs = isHeld;
            return isHeld
              ? concat(of('held' as const), lockLost$(renewal$).pipe(map(() => 'lost' as const)))
              : of('busy' as const);
          }),
          concatWith(NEVER),
          finalize(() => mayBeOurs && void mutex(true).release().catch(noop)),
        );
    });
  }

  count$(key: string, points: number): Observable<number> {
    return this.#redis.command$((storeClient) =>
      new this.packages.RateLimiterRedis({
        storeClient,
        points,
        duration: 60,
        keyPrefix: `${this.prefix}limit`,
      })
        .consume(key)
        .then(
          () => 0,
          (refusal: Error | { msBeforeNext: number }) =>
            'msBeforeNext' in refusal ? Math.max(1, refusal.msBeforeNext) : Promise.reject(refusal),
        ),
    );
  }

  enqueue$(key: string): Observable<unknown> {
    return this.#jobs.enqueue$(key);
  }

  work(run$: JobRunner): Subscription {
    return this.#jobs.work(run$);
  }
}
