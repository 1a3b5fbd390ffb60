import type { Observable, Subscription, Unsubscribable } from 'rxjs';
import { ErrorCode, TesseronError, type OnError } from '../../protocol/errors.js';
import type { Ending } from '../../util/operators/once-subject.js';

export type RecordFields = Readonly<Record<string, string>>;

export interface ReadOptions {
  /** Default: all fields. */
  readonly only?: readonly string[];
  /** Keeps the record for this much longer. */
  readonly keepMs?: number;
}

/** The right to work on one record, which one replica has at a time. */
export interface Job {
  readonly key: string;
  /** Fires if this replica can no longer be sure that the job is its own. */
  readonly lost$: Ending;
  /** Changes the record's fields, and says whether it did. A job that has moved on cannot. */
  update$(fields: RecordFields, keepMs: number): Observable<boolean>;
}

/** Emits once: whether the job is done, or is for any replica to take again. */
export type JobRunner = (job: Job) => Observable<'done' | 'again'>;

/**
 * What the replicas of one app share. Each method is cold, emits once unless it says otherwise,
 * and fails with `BackplaneAway` in good time if the backplane does not answer.
 */
export interface SharedState extends Unsubscribable {
  /** Now, and after each change. */
  readonly isUp$: Observable<boolean>;

  get$(key: string, options?: ReadOptions): Observable<RecordFields | undefined>;
  set$(key: string, fields: RecordFields, keepMs: number): Observable<unknown>;
  /** Sets one field of a record that exists, or removes it, and says whether the record exists. */
  update$(key: string, field: string, value: string | undefined): Observable<boolean>;
  delete$(key: string): Observable<unknown>;

  publish$(channel: string, text: string): Observable<unknown>;
  /** Each text that is published there. Subscribe at the start: `isUp$` waits for it. */
  channel$(channel: string): Observable<string>;

  /** Emits `busy`, or else `held` and later perhaps `lost`. Unsubscribing gives the lease up. */
  lease$(key: string): Observable<'held' | 'busy' | 'lost'>;
  /** Counts one use. Gives 0 if it is within the limit, and otherwise the milliseconds to wait. */
  count$(key: string, perMinute: number): Observable<number>;

  /** Makes a job of a record, unless that has one. */
  enqueue$(key: string): Observable<unknown>;
  /** Takes jobs until the Subscription ends. Those that are under way then go on. */
  work(run$: JobRunner): Subscription;
}

type Connect = (appId: string, onError: OnError) => SharedState;

const CONNECT = Symbol.for('tesseron-rx.backplane');

/** What the replicas of an app share. `redisBackplane()` makes one. */
export interface Backplane {
  readonly [CONNECT]: unknown;
}

export const backplaneOf = (connect: Connect): Backplane => ({ [CONNECT]: connect });

export const isBackplane = (value: unknown): value is Backplane => CONNECT in Object(value);

export const connectTo = (backplane: Backplane, appId: string, onError: OnError): SharedState =>
  (backplane[CONNECT] as Connect)(appId, onError);

/** A request that needs the backplane gets 503 for this. */
export class BackplaneAway extends TesseronError {
  constructor(message = 'The server cannot reach its backplane. Try again shortly.') {
    super(ErrorCode.InternalError, message);
  }
}
