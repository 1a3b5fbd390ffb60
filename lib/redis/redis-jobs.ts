import type { Job as BullJob, Queue } from 'bullmq';
import {
  EMPTY,
  finalize,
  firstValueFrom,
  noop,
  Subscription,
  switchMap,
  tap,
  timer,
  type Observable,
} from 'rxjs';
import type { Job, JobRunner } from '../mcp/backplane/backplane.js';
import { firstOf, OnceSubject } from '../util/operators/once-subject.js';
import { sha256Of } from '../util/sha256.js';
import { hangUp, reconnectDelay, type Connections, type Dial } from './connections.js';
import { LOCK_MS, lockLost$, toExpiry } from './expiry.js';
import type { Packages } from './packages.js';

const QUEUE = 'tasks';
/** BullMQ sets no expiry, so a live replica renews one on its keys. They outlast any task's record. */
const QUEUE_KEYS = [
  'meta',
  'id',
  'events',
  'marker',
  'wait',
  'active',
  'stalled',
  'completed',
  'failed',
];
const QUEUE_KEPT_MS = 60 * 86_400_000;
const RENEW_KEYS_MS = 60_000;

/** BullMQ lets a run that has lost its lock write on, so the lock is checked with each write. */
const WRITE_IF_LOCKED = `
  if redis.call('get', KEYS[2]) ~= ARGV[1] or redis.call('exists', KEYS[1]) == 0 then return 0 end
  redis.call('hset', KEYS[1], unpack(ARGV, 3))
  redis.call('pexpire', KEYS[1], ARGV[2])
  return 1`;

/** Decides by BullMQ which replica runs a task. Everything else about a task is in its record. */
export class RedisJobs extends Subscription {
  readonly #closed$ = new OnceSubject<void>();
  #queue: Queue | undefined;

  constructor(
    private readonly packages: Packages,
    private readonly dial: Dial,
    private readonly redis: Connections,
    private readonly prefix: string,
  ) {
    super(() => this.#closeQueue());
    this.add(() => this.#closed$.next());
    const renewals$ = redis.isUp$.pipe(
      switchMap((isUp) => (isUp ? timer(1000, RENEW_KEYS_MS) : EMPTY)),
    );
    this.add(renewals$.subscribe(() => this.#renewKeys()));
  }

  enqueue$(key: string): Observable<unknown> {
    const jobId = `job-${sha256Of(key)}`;
    return this.redis
      .command$(() =>
        this.#openQueue().add('task', key, { jobId, removeOnComplete: true, removeOnFail: true }),
      )
      .pipe(tap({ next: () => this.#renewKeys(jobId), error: () => this.#closeQueue() }));
  }

  work(run$: JobRunner): Subscription {
    const connection = this.dial({
      maxRetriesPerRequest: null,
      enableOfflineQueue: true,
      commandTimeout: undefined,
      // BullMQ makes a copy of this connection, which it cannot close while Redis is away or frozen.
      socketTimeout: 5000,
      retryStrategy: (tries) => (this.closed ? null : reconnectDelay(tries)),
    }).on('error', noop);
    const worker = new this.packages.Worker(
      QUEUE,
      (job: BullJob<string>, token) => this.#process(job, token!, run$),
      {
        connection,
        prefix: this.#queuePrefix,
        concurrency: 10_000,
        lockDuration: LOCK_MS,
        skipLockRenewal: true,
        stalledInterval: 1000,
        // In seconds: how long a job can go unnoticed if its wake-up went to a replica that is frozen.
        drainDelay: 1,
        // The record counts a task's attempts.
        maxStalledCount: Number.MAX_SAFE_INTEGER,
      },
    );
    // `Connections` reports an outage, once.
    worker.on('error', noop);
    worker.on('completed', () => this.#renewKeys());
    // `close` lets the open jobs end. Nothing waits for it, since it hangs while Redis is away.
    const taking = new Subscription(() => void worker.close().catch(noop));
    this.add(taking);
    this.add(() => hangUp(connection));
    return taking;
  }

  get #queuePrefix(): string {
    return `${this.prefix}queue`;
  }

  #keyOf(name: string): string {
    return `${this.#queuePrefix}:${QUEUE}:${name}`;
  }

  /** A queue whose first connection has failed never recovers, so it is made when Redis is up. */
  #openQueue(): Queue {
    const options = {
      connection: this.redis.commands,
      prefix: this.#queuePrefix,
      streams: { events: { maxLen: 100 } },
    };
    return (this.#queue ??= new this.packages.Queue(QUEUE, options).on('error', noop));
  }

  #closeQueue(): void {
    this.#queue?.close().catch(noop);
    this.#queue = undefined;
  }

  async #process(job: BullJob<string>, token: string, run$: JobRunner): Promise<void> {
    const { redis } = this;
    const [key, lock] = [job.data, this.#keyOf(`${job.id}:lock`)];
    const lockGone$ = new OnceSubject<void>();
    // After the close nothing renews the lock, so the run has to give up its writes.
    const lost$ = firstOf(lockGone$, this.#closed$);
    // This renewal uses BullMQ's connection, whose queue may hold it back. It then finds the lock gone.
    const renewal$ = redis.command$(async () => (await job.extendLock(token, LOCK_MS)) === 1);
    const locked = lockLost$(renewal$).subscribe(() => lockGone$.next());
    const update$: Job['update$'] = (fields, keepMs) =>
      redis.command$(async (commands) => {
        const written = await commands.eval(
          WRITE_IF_LOCKED,
          2,
          this.prefix + key,
          lock,
          token,
          toExpiry(keepMs),
          ...Object.entries(fields).flat(),
        );
        return written === 1;
      });
    this.add(locked);
    this.#renewKeys(job.id);
    const verdict = await firstValueFrom(
      run$({ key, lost$, update$ }).pipe(finalize(() => locked.unsubscribe())),
      { defaultValue: 'again' },
    );
    if (verdict === 'done') return;
    // If this fails, the lock runs out, and another replica takes the job all the same.
    await job.moveToWait(token).catch(noop);
    this.#renewKeys();
    throw new this.packages.WaitingError();
  }

  #renewKeys(jobId?: string): void {
    const renewing = this.redis.commands.pipeline();
    for (const name of jobId ? [...QUEUE_KEYS, jobId] : QUEUE_KEYS)
      renewing.pexpire(this.#keyOf(name), QUEUE_KEPT_MS);
    renewing.exec().catch(noop);
  }
}
