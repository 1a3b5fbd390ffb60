import { asyncScheduler, Subject, type Observable, type Subscriber, type Subscription } from 'rxjs';
import {
  alreadyRunning,
  cancelledByAgent,
  ErrorCode,
  TesseronError,
  transportClosed,
} from '../protocol/errors.js';
import { withoutUndefined } from '../protocol/json-values.js';
import type { FrameId } from '../protocol/frames.js';
import type { LogEntry, ProgressUpdate } from '../protocol/host-shapes.js';
import { DEFAULT_TIMEOUT_MS } from '../protocol/shapes.js';
import type { CallOf } from '../rpc/accept-calls.js';
import type { Call } from '../rpc/classify.js';
import { after } from '../util/deadline.js';
import type { LogOptions } from '../core/action-context.js';
import type { Action } from '../core/action.js';
import { Cancellation } from '../core/cancellation.js';
import type { Connection } from './connection.js';
import { attempt, ContainedObservable, ContainingSubscriber } from '../util/contain.js';
import type { Scope } from '../core/context.js';
import type { EventDetail, Settlement } from '../core/events.js';
import { LastValue } from './last-value.js';
import { perform } from './perform.js';
import { progressCeiling } from '../core/progress-ceiling.js';
import type { Question } from '../core/question.js';
import { deliver } from './result.js';

/** One call of an action, from its invoke to its one answer. */
export class Invocation implements Scope {
  readonly id: string;
  readonly route: string | undefined;
  readonly cancellation: Cancellation;
  /** Whether the handler's Observable has emitted, which explains a timeout. */
  hasEmitted = false;

  readonly #requestId: FrameId;
  readonly #startedAt = asyncScheduler.now();
  readonly #work: Subscriber<unknown>;
  #timer?: Subscription;
  #progress$?: Subject<ProgressUpdate>;
  /** Whoever waits for the answer to a question. */
  #askers?: Set<Subscriber<unknown>>;
  #settlement?: Settlement;

  constructor(
    readonly connection: Connection,
    readonly action: Action,
    { id, params }: CallOf<'actions/invoke'>,
    private readonly open: Map<string, Invocation>,
  ) {
    const { onError } = connection;
    this.#requestId = id;
    this.id = params.invocationId;
    this.route = params.client?.route ?? undefined;
    this.cancellation = new Cancellation(onError);
    this.#work = new ContainingSubscriber(new LastValue(this), onError);
  }

  get #timeoutMs(): number {
    return this.action.timeoutMs ?? DEFAULT_TIMEOUT_MS;
  }

  /** False from the moment the transport closes, even if this invocation's turn to be cancelled has not come yet. */
  get isOpen(): boolean {
    return !this.#settlement && !this.connection.peer.transportClosed$.ended;
  }

  /** True when the deadline's timer is about to fire. */
  get isOverdue(): boolean {
    return this.#timer !== undefined && this.#elapsedMs >= this.#timeoutMs;
  }

  get #elapsedMs(): number {
    return asyncScheduler.now() - this.#startedAt;
  }

  start(input: unknown): void {
    // Before any of the app's code runs, so that no cancel is lost.
    this.open.set(this.id, this);
    this.#announce({ type: 'started', input, agent: this.connection.agent });
    if (this.isOpen) deliver(() => perform(this, input), this.#work, this.connection);
    if (!this.#settlement)
      this.#timer = after(Math.max(0, this.#timeoutMs - this.#elapsedMs), () => this.#timeOut());
  }

  /** A later frame with this invocation's id: its cancel, or a duplicate invoke. */
  next({ id, method }: Call): void {
    if (method === 'actions/cancel') this.settle('cancelled', cancelledByAgent());
    else this.connection.peer.refuse(id, alreadyRunning(this.id));
  }

  progress(update?: ProgressUpdate): void {
    if (!this.isOpen) return;
    // Read here, because a getter that threw inside the operator would end the stream.
    attempt(() => {
      const { message, percent, data } = update ?? {};
      (this.#progress$ ??= this.#openProgress()).next({ message, percent, data });
    }, this.connection.onError);
  }

  log(message: string, options?: LogOptions): void {
    if (!this.isOpen) return;
    attempt(() => {
      const entry: LogEntry = withoutUndefined({
        level: options?.level ?? 'info',
        message,
        meta: options?.meta,
      });
      this.connection.peer.notify('log', { invocationId: this.id, ...entry });
      this.#announce({ type: 'log', ...entry });
    }, this.connection.onError);
  }

  ask$<T>(question: Question<T>): Observable<T> {
    return new ContainedObservable<T>(this.connection.onError, (subscriber) => {
      if (this.#work.closed) return subscriber.error(this.#endError());
      this.#enlist(subscriber);
      if (this.isOpen) question(this.connection, this.id).subscribe(subscriber);
    });
  }

  // Apart from `ask$`, where its teardown would keep the whole question in memory.
  #enlist(asker: Subscriber<unknown>): void {
    (this.#askers ??= new Set()).add(asker);
    asker.add(() => this.#askers?.delete(asker));
  }

  #openProgress(): Subject<ProgressUpdate> {
    const progress$ = new Subject<ProgressUpdate>();
    progress$.pipe(progressCeiling()).subscribe((update) => {
      if (this.connection.capabilities.streaming)
        this.connection.peer.notify('actions/progress', { invocationId: this.id, ...update });
      if (this.connection.app.events$.observed) this.#announce({ type: 'progress', ...update });
    });
    return progress$;
  }

  #timeOut(): void {
    const hint = this.hasEmitted ? ': its Observable emitted but never completed; try take(1)' : '';
    this.settle(
      'timeout',
      new TesseronError(
        ErrorCode.Timeout,
        `${this.action.name} timed out after ${this.#timeoutMs} ms${hint}`,
      ),
    );
  }

  /** Gives the one answer: `value` is the output on success, and otherwise the error. */
  settle(outcome: Settlement['outcome'], value: unknown): void {
    const { peer, app } = this.connection;
    if (this.#settlement || (!this.isOpen && outcome !== 'closed')) return;
    peer.atomically(() => {
      // The answer comes first, so that a handler cannot turn its cancellation into a success.
      const settlement = this.#answer(outcome, value);
      this.open.delete(this.id);
      this.#timer?.unsubscribe();
      if (app.events$.observed)
        this.#announce({ type: 'settled', durationMs: this.#elapsedMs, ...settlement });
      this.cancellation.end(settlement);
      this.#failQuestions();
      this.#work.unsubscribe();
      // A question asked meanwhile has waited until now: failing it at once would make `retry()` loop for ever.
      this.#failQuestions();
    });
  }

  #answer(outcome: Settlement['outcome'], value: unknown): Settlement {
    const { peer } = this.connection;
    // Settled before the frame leaves, since sending it can run the app's code.
    this.#settlement = { outcome: 'succeeded', output: value };
    const error =
      outcome === 'succeeded'
        ? peer.respond(this.#requestId, { invocationId: this.id, output: value })
        : peer.refuse(this.#requestId, value);
    if (error) this.#settlement = { outcome: outcome === 'succeeded' ? 'failed' : outcome, error };
    return this.#settlement;
  }

  #failQuestions(): void {
    if (this.#askers) for (const asker of [...this.#askers]) asker.error(this.#endError());
  }

  #endError(): TesseronError {
    const { error } = this.cancellation;
    if (this.connection.peer.transportClosed$.ended && error?.code !== ErrorCode.TransportClosed)
      return transportClosed();
    return (
      error ?? new TesseronError(ErrorCode.Cancelled, `${this.action.name} has already answered`)
    );
  }

  #announce(detail: EventDetail): void {
    const { events$ } = this.connection.app;
    if (events$.observed)
      events$.next({ actionName: this.action.name, invocationId: this.id, ...detail });
  }
}
