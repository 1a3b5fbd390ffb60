import type { Redis, RedisOptions } from 'ioredis';
import {
  BehaviorSubject,
  catchError,
  defer,
  distinctUntilChanged,
  EMPTY,
  exhaustMap,
  first,
  fromEvent,
  interval,
  map,
  merge,
  of,
  Subject,
  Subscription,
  switchMap,
  throttleTime,
  timer,
  type Observable,
} from 'rxjs';
import { BackplaneAway } from '../mcp/backplane/backplane.js';
import type { OnError } from '../protocol/errors.js';
import { listOf, recordOf } from '../protocol/json-values.js';
import { messageOf } from '../protocol/message-of.js';
import { deadline, expiry } from '../util/operators/deadline.js';
import { KeyedSubject } from '../util/operators/keyed-subject.js';

/** Leaves a request the time to get its 503 within two seconds. */
const PATIENCE_MS = 1500;
const PING_EVERY_MS = 500;
const REPORT_EVERY_MS = 60_000;

/** A command that was refused must not run when Redis is back, so nothing is queued or sent again. */
const UNQUEUED: RedisOptions = {
  enableOfflineQueue: false,
  autoResendUnfulfilledCommands: false,
  autoResubscribe: false,
  maxRetriesPerRequest: 0,
  // A connection that has gone silent for good, as after a failover, is made anew.
  socketTimeout: 15_000,
};

export const reconnectDelay = (tries: number): number => Math.min(tries * 100, 500);

/** Opens one more connection, with these options in the place of the user's. */
export type Dial = (options: RedisOptions) => Redis;

/** A server's two connections to Redis: one for commands, and one that listens to channels. */
export class Connections extends Subscription {
  readonly commands: Redis;
  readonly isUp$: Observable<boolean>;
  readonly #isUp$ = new BehaviorSubject(false);
  readonly #listener: Redis;
  readonly #channels = new Set<string>();
  readonly #messages = new KeyedSubject<string>();
  /** The errors of a Redis that answers, such as one that is full or read-only. */
  readonly #refusals$ = new Subject<unknown>();
  #isListening = false;

  constructor(dial: Dial, onError: OnError) {
    super();
    const [commands, listener] = [
      (this.commands = dial(UNQUEUED)),
      (this.#listener = dial(UNQUEUED)),
    ];
    this.isUp$ = this.#isUp$.pipe(distinctUntilChanged());
    listener.on('message', (channel, text) => this.#messages.next(channel, text));
    listener.on('close', () => (this.#isListening = false));

    let cause: unknown;
    const events$ = (name: string): Observable<unknown> =>
      merge(fromEvent(commands, name), fromEvent(listener, name));
    for (const client of [commands, listener]) client.on('error', (error) => (cause = error));
    const verdicts$ = merge(
      merge(events$('ready'), interval(PING_EVERY_MS)).pipe(exhaustMap(() => this.#check$())),
      events$('close').pipe(map(() => false)),
    );
    this.add(verdicts$.subscribe((isUp) => this.#isUp$.next(isUp)));

    // Each outage is reported once, and one at the start only if it lasts.
    const outages$ = this.isUp$.pipe(switchMap((isUp) => (isUp ? EMPTY : timer(PATIENCE_MS))));
    this.add(
      outages$.subscribe(() => {
        onError(
          new Error(
            `Redis is away, so what needs it gets 503: ${cause ? messageOf(cause) : 'it does not answer'}`,
          ),
        );
        cause = undefined;
      }),
    );
    this.add(
      this.#refusals$.pipe(throttleTime(REPORT_EVERY_MS)).subscribe((cause) => {
        const message = `Redis refuses commands, so what needs them gets 503: ${messageOf(cause)}`;
        onError(new Error(message));
      }),
    );
    this.add(() => [commands, listener].forEach(hangUp));
  }

  /** Runs a command as soon as Redis is up. It fails with `BackplaneAway` unless it is answered in time. */
  command$<T>(run: (redis: Redis) => Promise<T>): Observable<T> {
    return this.#isUp$.pipe(
      first(Boolean),
      switchMap(() => run(this.commands)),
      deadline(PATIENCE_MS, () => new BackplaneAway()),
      catchError((cause: unknown) => {
        const { name, previousErrors } = recordOf(cause);
        if (name === 'ReplyError') this.#refusals$.next(listOf(previousErrors)[0] ?? cause);
        throw cause instanceof BackplaneAway
          ? cause
          : Object.assign(new BackplaneAway(), { cause });
      }),
    );
  }

  channel$(name: string): Observable<string> {
    this.#channels.add(name);
    return this.#messages.of$(name);
  }

  /** A frozen Redis keeps its connections, so only an answer shows that it is up. */
  #check$(): Observable<boolean> {
    return defer(async () => {
      if (!this.#isListening) await this.#listener.subscribe(...this.#channels);
      this.#isListening = true;
      await Promise.all([this.commands.ping(), this.#listener.ping()]);
      return true;
    }).pipe(
      deadline(PATIENCE_MS, () => new BackplaneAway()),
      catchError(() => of(false)),
    );
  }
}

/** Lets the last commands, such as the release of a lease, get out first. */
export function hangUp(client: Redis): void {
  const lastChance = expiry(PATIENCE_MS, () => client.disconnect());
  client.quit().then(
    () => lastChance.unsubscribe(),
    () => client.disconnect(),
  );
}
