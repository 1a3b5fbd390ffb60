import {
  concat,
  defer,
  filter,
  ignoreElements,
  map,
  merge,
  retry,
  skip,
  Subscription,
  switchMap,
  tap,
  type Observable,
} from 'rxjs';
import type { Principal } from '../../core/app/principal.js';
import { ErrorCode, TesseronError } from '../../protocol/errors.js';
import type { ProgressUpdate } from '../../protocol/host-shapes.js';
import type { ErrorBody } from '../../protocol/shapes.js';
import { expiry } from '../../util/operators/deadline.js';
import { OnceSubject } from '../../util/operators/once-subject.js';
import type { SharedState } from '../backplane/backplane.js';
import { Records } from '../backplane/records.js';
import type { Replicas } from '../backplane/replicas.js';
import type { ClientFacts } from '../client-facts.js';
import { Shelf, type Shelved } from '../state/per-principal.js';
import type { ReportStep } from '../steps.js';
import type { OpenQuestions } from './held-call.js';

const DAY_MS = 86_400_000;
const RETRY_MS = 1000;

/** How a call ended, as plain JSON. `notes` are what a model has to be told beside that. */
export type Outcome = { readonly notes?: readonly string[] } & (
  | { readonly output: unknown; readonly isToolResult?: true | undefined }
  | { readonly error: ErrorBody }
);

/** All that any replica needs to run a task. */
export interface TaskOrder {
  readonly id: string;
  readonly name: string;
  readonly input: unknown;
  readonly principal?: Principal | undefined;
  readonly client: ClientFacts;
  readonly notes: readonly string[];
  /** How many runs may start. A task with no checkpoint has one. */
  readonly attempts: number;
  readonly hasCheckpoint: boolean;
  readonly timeoutMs: number;
  readonly keepMs: number;
  /** By the wall clock, since replicas share no other. */
  readonly createdAt: number;
}

/** The latest run of a task, as it last described itself. */
export interface RunState {
  /** Undefined once it has handed the task back. */
  readonly replica?: string | undefined;
  /** Counts every run, and `attempt` only those after a crash. */
  readonly number: number;
  readonly attempt: number;
  /** The number of the latest run that got past its confirmation and its policy. */
  readonly lastBegun?: number | undefined;
  readonly questions: OpenQuestions;
  readonly progress?: ProgressUpdate | undefined;
  readonly updatedAt: number;
}

export interface TaskEnding {
  readonly outcome: Outcome;
  /** The last reports, if no request was attached to hear them. */
  readonly unheard: readonly ReportStep[];
  readonly endedAt: number;
}

export interface TaskRecord {
  readonly order: TaskOrder;
  readonly run?: RunState;
  readonly saved?: unknown;
  readonly isCancelWanted?: boolean;
  readonly ending?: TaskEnding;
}

/** What replicas tell each other of a task. The record has changed by then. */
export type TaskNews = { kind: 'started' | 'cancel' } | { kind: 'ended'; chars: number };

/** How long the record of an unfinished task lasts after each write. The day is for its questions. */
export const lifeOf = ({ timeoutMs, keepMs }: TaskOrder): number =>
  Math.ceil(timeoutMs) + DAY_MS + keepMs;

/** The tasks on the backplane. This process counts those that it has stored, for each principal. */
export class TaskRecords extends Subscription {
  readonly records: Records<TaskRecord>;
  readonly #stored: Shelf<Shelved & { readonly hasEnded: boolean }>;

  constructor(
    private readonly shared: SharedState,
    private readonly replicas: Replicas,
    private readonly limit: number,
  ) {
    super();
    this.records = new Records(shared, 'task');
    this.add((this.#stored = new Shelf({ entries: limit, chars: 256_000_000 })));
  }

  /** Stores a task and queues it. Gives the key of its record. */
  store$(owner: string, order: TaskOrder): Observable<string> {
    const key = this.records.keyOf(owner, order.id);
    const chars = JSON.stringify(order).length;
    const hasRoom = this.#stored.makeRoom(owner, chars, (older, olderKey) => {
      if (!older.hasEnded) return;
      older.lifetime.unsubscribe();
      this.records.discard(olderKey);
    });
    if (!hasRoom)
      throw new TesseronError(
        ErrorCode.InternalError,
        `Too many unfinished tasks: limits.tasks is ${this.limit}, and their input may take 256 MB`,
      );

    const counted = this.#count(owner, key, { chars, hasEnded: false }, lifeOf(order));
    const uncount = (): void => counted.unsubscribe();
    const recount = (endingChars: number | undefined): void => {
      uncount();
      if (endingChars === undefined) return;
      this.#count(owner, key, { chars: chars + endingChars, hasEnded: true }, order.keepMs);
    };
    return concat(
      // With no job, a record that still gets through never runs.
      this.records
        .set$(key, { order }, lifeOf(order))
        .pipe(tap({ error: uncount, unsubscribe: uncount }), ignoreElements()),
      defer(() => {
        counted.add(this.#endingChars$(key).subscribe(recount));
        return this.#enqueue$(key).pipe(map(() => key));
      }),
    );
  }

  /** Gives the size of a task's ending once it has one, or `undefined` once its record is lost. */
  #endingChars$(key: string): Observable<number | undefined> {
    const announced$ = this.replicas.heard$<TaskNews>(key).pipe(
      filter((news) => news.kind === 'ended'),
      map(({ chars }) => chars),
    );
    // An outage loses announcements, and a backplane may come back empty.
    const afterOutage$ = this.shared.isUp$.pipe(
      skip(1),
      filter(Boolean),
      switchMap(() =>
        this.records.get$(key, { only: ['ending'] }).pipe(retry({ delay: RETRY_MS })),
      ),
      filter((record) => !record || record.ending !== undefined),
      map((record) => record && JSON.stringify(record.ending).length),
    );
    return merge(announced$, afterOutage$);
  }

  /**
   * It never fails. A job whose answer is late may still get through, so the task counts as taken,
   * and its job is offered again until the backplane confirms it.
   */
  #enqueue$(key: string): Observable<unknown> {
    const tried$ = new OnceSubject<void>();
    const tell = (): void => tried$.next();
    this.add(
      this.shared
        .enqueue$(key)
        .pipe(tap({ next: tell, error: tell }), retry({ delay: RETRY_MS }))
        .subscribe(),
    );
    return tried$;
  }

  /** Asks whoever runs the task, now or later, to cancel it. */
  cancel$(key: string): Observable<unknown> {
    return this.records
      .update$(key, 'isCancelWanted', true)
      .pipe(switchMap(() => this.replicas.announce$(key, { kind: 'cancel' } satisfies TaskNews)));
  }

  #count(
    owner: string,
    key: string,
    entry: { chars: number; hasEnded: boolean },
    ms: number,
  ): Subscription {
    const lifetime = expiry(ms, () => lifetime.unsubscribe());
    this.#stored.put(owner, key, { ...entry, lifetime });
    return lifetime;
  }
}
