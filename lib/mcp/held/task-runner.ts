import {
  auditTime,
  catchError,
  connect,
  defaultIfEmpty,
  defer,
  distinctUntilChanged,
  distinctUntilKeyChanged,
  EMPTY,
  filter,
  last,
  map,
  merge,
  mergeMap,
  noop,
  Observable,
  of,
  pipe,
  retry,
  scan,
  skip,
  Subject,
  Subscription,
  switchMap,
  take,
  takeUntil,
  tap,
  timer,
  using,
  type MonoTypeOperatorFunction,
} from 'rxjs';
import type { AppHandle } from '../../core/app/app-handle.js';
import type { CallRequest } from '../../core/call/caller.js';
import type { TaskRun } from '../../core/context/task.js';
import { cancelledByAgent, ErrorCode, transportClosed } from '../../protocol/errors.js';
import type { ProgressUpdate } from '../../protocol/host-shapes.js';
import { MIB } from '../../protocol/limits.js';
import { jsonBytes } from '../../tools/results/message-size.js';
import { Notes } from '../../tools/results/notes.js';
import { clip } from '../../tools/well-formed.js';
import { ended$, firstOf, OnceSubject } from '../../util/operators/once-subject.js';
import { takingTurns } from '../../util/operators/taking-turns.js';
import type { Job, JobRunner, RecordFields } from '../backplane/backplane.js';
import { toRecordFields } from '../backplane/records.js';
import { errorBodyOf } from '../errors.js';
import { callSteps$ } from '../methods/call.js';
import { ANYONE, type Server } from '../server.js';
import { resultStep } from '../steps.js';
import { HeldCall, lastReports, type Answers } from './held-call.js';
import {
  lifeOf,
  type Outcome,
  type RunState,
  type TaskEnding,
  type TaskNews,
  type TaskOrder,
  type TaskRecord,
} from './task-records.js';

const MOST_RESULT_MIB = 4;
const MOST_UNHEARD_KEPT = { count: 100, bytes: 64 * 1024 };
const LONGEST_STATUS = 1000;
const STATUS_EVERY_MS = 1000;
const WRITE_RETRY_MS = 250;
const HAND_BACK_MS = 1000;
/** In a deploy, a replica may get the job of an action that only newer ones have. */
const UNKNOWN_ACTION_MS = 60_000;

type RunOutcome = 'done' | 'again';

const failed = (code: number, message: string): Outcome => ({ error: { code, message } });

const cutShort = ({ name, hasCheckpoint, attempts }: TaskOrder): Outcome =>
  failed(
    ErrorCode.TransportClosed,
    hasCheckpoint
      ? `The task ${name} failed: its server stopped or died, and it cannot start again. task.attempts is ${attempts}`
      : `The task ${name} failed: its server stopped or died, and without a checkpoint it never starts twice. It may have done some of its work.`,
  );

/** Each new percent at once, which makes a hundred writes at most, and a new message now and then. */
const statusesToStore = (earlier: ProgressUpdate = {}): MonoTypeOperatorFunction<ProgressUpdate> =>
  pipe(
    scan(
      (status, { percent = status.percent, message }): ProgressUpdate => ({
        percent,
        message: message && clip(message, LONGEST_STATUS),
      }),
      earlier,
    ),
    connect((statuses$) =>
      merge(
        statuses$.pipe(distinctUntilKeyChanged('percent')),
        statuses$.pipe(auditTime(STATUS_EVERY_MS)),
      ),
    ),
    distinctUntilChanged((a, b) => a.percent === b.percent && a.message === b.message),
  );

/** Works on the tasks that the backplane gives this replica, until the server stops. */
export function runTasks(server: Server): void {
  const { shared, replicas, shutdown, tasks, settings } = server;
  const running = new Map<string, HeldCall<Outcome>>();
  replicas.serve('attach to task', (key: string) => running.get(key)?.attach$() ?? EMPTY);
  replicas.serve('answer task', ([key, answers]: [string, Answers]) =>
    of(running.get(key)?.answer(answers)),
  );

  replicas.serve('leave task', (key: string) => of(running.get(key)?.markAway()));

  const run$: JobRunner = (job) =>
    using(
      () => shutdown.hold(),
      () =>
        tasks.records.get$(job.key).pipe(
          switchMap((record) =>
            record && !record.ending
              ? new TaskRunner(server, job, record, running).run$()
              : of<RunOutcome>('done'),
          ),
          catchError(() => timer(HAND_BACK_MS).pipe(map((): RunOutcome => 'again'))),
          take(1),
        ),
    );
  const working = shared.work(run$);
  // A server with no backplane works on tasks until its end, since no other replica would.
  (settings.backplane ? shutdown.stopping$ : shutdown.closed$).subscribe(() =>
    working.unsubscribe(),
  );
}

/** One run of a task on this replica. Each of its writes holds only while the job is still its own. */
class TaskRunner {
  readonly #order: TaskOrder;
  readonly #inOrder = takingTurns();
  readonly #lost$ = new OnceSubject<void>();
  readonly #handOver$ = new OnceSubject<void>();
  #state: RunState;

  constructor(
    private readonly server: Server,
    private readonly job: Job,
    private readonly record: TaskRecord,
    private readonly running: Map<string, HeldCall<Outcome>>,
  ) {
    const { order, run: earlier } = record;
    const hasCrashed = earlier?.replica !== undefined && earlier.lastBegun === earlier.number;
    this.#order = order;
    this.#state = {
      replica: server.replicas.id,
      number: (earlier?.number ?? 0) + 1,
      attempt: (earlier?.attempt ?? 1) + (hasCrashed ? 1 : 0),
      lastBegun: earlier?.lastBegun,
      questions: {},
      progress: earlier?.progress,
      updatedAt: Date.now(),
    };
  }

  run$(): Observable<RunOutcome> {
    const order = this.#order;
    const [app] = this.server.settings.appsFor(order.principal).current.values();
    if (this.record.isCancelWanted) return this.#end$({ error: errorBodyOf(cancelledByAgent()) });
    if (this.#state.attempt > order.attempts) return this.#end$(cutShort(order));
    const idleMs = Date.now() - (this.record.run?.updatedAt ?? order.createdAt);
    if (!app!.actions.all.has(order.name) && idleMs < UNKNOWN_ACTION_MS)
      throw new Error('Unknown action');
    return this.#describe$({}).pipe(
      last(),
      switchMap(() => this.#call$(app!)),
    );
  }

  /** A task can move to another replica if it has a checkpoint, or has done nothing yet. */
  #handOver(): void {
    const canRestart = this.#order.hasCheckpoint || this.#state.lastBegun === undefined;
    if (canRestart && this.server.settings.backplane) this.#handOver$.next();
  }

  #call$(app: AppHandle): Observable<RunOutcome> {
    const { server, job, running } = this;
    const { shutdown } = server;
    const order = this.#order;
    const closed$ = firstOf(this.#handOver$, shutdown.closed$, job.lost$, this.#lost$);
    const initiator = {
      server,
      owner: order.principal?.id ?? ANYONE,
      client: order.client,
      closed$,
    };

    return new Observable((subscriber) => {
      const held = new HeldCall<Outcome>(`run${this.#state.number}-q`);
      running.set(job.key, held);
      subscriber.add(held);
      subscriber.add(() => running.get(job.key) === held && running.delete(job.key));

      subscriber.add(shutdown.stopping$.subscribe(() => this.#handOver()));

      const settle$ = (outcome: Outcome): Observable<RunOutcome> => {
        const wasClosed =
          closed$.ended && 'error' in outcome && outcome.error.code === ErrorCode.TransportClosed;
        if (wasClosed && (job.lost$.ended || this.#lost$.ended)) return of('again');
        if (wasClosed && this.#handOver$.ended)
          return this.#describe$({ replica: undefined, questions: {} }).pipe(map(() => 'again'));
        return this.#end$(wasClosed ? cutShort(order) : outcome, held);
      };

      // These writes stop at the outcome, whose own write sets how long the record is kept.
      const describing = new Subscription();
      const describe = (change: Partial<RunState>): void =>
        describing.add(this.#describe$(change).subscribe({ error: noop }));
      subscriber.add(describing);
      describing.add(
        held.state$
          .pipe(distinctUntilKeyChanged('questions'), skip(1))
          .subscribe(({ questions }) => describe({ questions })),
      );
      const updates$ = new Subject<ProgressUpdate>();
      describing.add(
        updates$
          .pipe(statusesToStore(this.#state.progress))
          .subscribe((progress) => describe({ progress })),
      );
      server.replicas.announce(job.key, { kind: 'started' } satisfies TaskNews);

      const notes = new Notes(order.notes);
      const steps$ = callSteps$(initiator, app, notes, (caller) =>
        app.call$(this.#request(), caller),
      );
      const outcome$ = new OnceSubject<Outcome>();
      outcome$.pipe(mergeMap(settle$)).subscribe(subscriber);
      held.add(
        steps$.subscribe((step) => {
          if (step.type === 'result') {
            describing.unsubscribe();
            return outcome$.next(step.result);
          }
          if (step.type === 'progress' && step.update) updates$.next(step.update);
          held.next(step);
        }),
      );
    });
  }

  #request(): CallRequest {
    const { id, name, input, client } = this.#order;
    const { attempt, number, progress, lastBegun } = this.#state;
    const task: TaskRun = {
      id,
      attempt,
      saved: this.record.saved,
      ceiling: progress?.percent,
      isAdmitted: true,
      isRestart: lastBegun !== undefined,
      // This is on record before the handler starts, so a task with no checkpoint cannot start twice.
      begin$: defer(() => this.#describe$({ lastBegun: number })),
      handOver: () => this.#handOver(),
      store$: (saved) => this.#write$(() => ({ saved }), lifeOf(this.#order)),
    };
    return { name, input, task, opensUrls: client.opensUrls, cancel$: this.#cancelWanted$() };
  }

  /** An announcement may be lost while the backplane is away, so the record is read again after that. */
  #cancelWanted$(): Observable<unknown> {
    const { shared, replicas, tasks } = this.server;
    const { key } = this.job;
    return merge(
      replicas.heard$<TaskNews>(key).pipe(filter(({ kind }) => kind === 'cancel')),
      shared.isUp$.pipe(filter(Boolean)),
    ).pipe(
      switchMap(() =>
        tasks.records
          .get$(key, { only: ['isCancelWanted'] })
          .pipe(retry({ delay: WRITE_RETRY_MS })),
      ),
      filter((record) => !record || record.isCancelWanted === true),
    );
  }

  #describe$(change: Partial<RunState>): Observable<unknown> {
    this.#state = { ...this.#state, ...change, updatedAt: Date.now() };
    return this.#write$(() => toRecordFields({ run: this.#state }), lifeOf(this.#order));
  }

  /** The outcome is stored before any request hears it, so a task never has two. */
  #end$(outcome: Outcome, held?: HeldCall<Outcome>): Observable<RunOutcome> {
    const { name, keepMs } = this.#order;
    const fits = jsonBytes(outcome) <= MOST_RESULT_MIB * MIB;
    const tooLarge = `The result of ${name} is too large: that of a task may take ${MOST_RESULT_MIB} MiB`;
    const ending: TaskEnding = {
      outcome: fits ? outcome : failed(ErrorCode.HandlerError, tooLarge),
      unheard: lastReports(held?.state$.value.unheard ?? [], MOST_UNHEARD_KEPT),
      endedAt: Date.now(),
    };
    // The output is the app's own value, which may change while the write is under way.
    const fields = toRecordFields({ ending, saved: null });
    return this.#write$(() => fields, keepMs).pipe(
      map(() => {
        held?.next(resultStep((JSON.parse(fields.ending!) as TaskEnding).outcome));
        const news: TaskNews = { kind: 'ended', chars: fields.ending!.length };
        this.server.replicas.announce(this.job.key, news);
        return 'done';
      }),
    );
  }

  /** Tries for as long as the job is its own, so a short outage of the backplane loses nothing. */
  #write$(fields: () => RecordFields, keepMs: number): Observable<unknown> {
    const { job } = this;
    const isWritten$ = defer(() => job.update$(fields(), keepMs)).pipe(
      retry({ delay: WRITE_RETRY_MS }),
      takeUntil(ended$(job.lost$)),
      defaultIfEmpty(false),
    );
    return isWritten$.pipe(
      tap((isWritten) => {
        if (isWritten) return;
        this.#lost$.next();
        throw transportClosed();
      }),
      this.#inOrder,
    );
  }
}
