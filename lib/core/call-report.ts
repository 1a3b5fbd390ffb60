import { defer, Subject, tap, type Observable } from 'rxjs';
import type { LogEntry, ProgressUpdate } from '../protocol/host-shapes.js';
import type { Agent } from '../protocol/shapes.js';
import { now } from '../util/clock.js';
import { drainQueue } from '../util/drain-queue.js';
import type { CallEvent, Settlement } from './events.js';
import { progressCeiling } from './progress-ceiling.js';

type QuestionKind = 'sample' | 'elicit';

/** Writes one call's events, for a local and a remote call alike. Nothing follows `settled`. */
export class CallReport {
  isSettled = false;
  readonly #startedAt = now();
  // A listener may end the call while it hears an event, before the next listener has heard it.
  readonly #inOrder = drainQueue().enqueue;
  readonly #unanswered = { sample: 0, elicit: 0 };
  #progress$?: Subject<ProgressUpdate>;
  #questions = 0;

  constructor(
    readonly actionName: string,
    readonly invocationId: string,
    private readonly deliver: (event: CallEvent) => void,
  ) {}

  get elapsedMs(): number {
    return Math.floor(now() - this.#startedAt);
  }

  isAwaiting(kind: QuestionKind): boolean {
    return this.#unanswered[kind] > 0;
  }

  started(input: unknown, agent: Agent): void {
    const { actionName, invocationId } = this;
    this.#emit({ actionName, invocationId, type: 'started', input, agent });
  }

  progress(update: ProgressUpdate): void {
    (this.#progress$ ??= this.#openProgress()).next(update);
  }

  log(entry: LogEntry): void {
    const { actionName, invocationId } = this;
    this.#emit({ actionName, invocationId, type: 'log', ...entry });
  }

  /** Reports a question, asks it, and reports its answer. */
  question$<T>(kind: QuestionKind, request: unknown, ask: () => Observable<T>): Observable<T> {
    const { invocationId } = this;
    const questionId = `${invocationId}.${++this.#questions}`;
    const ids = { invocationId, questionId };
    return defer(ask).pipe(
      tap({
        subscribe: () => {
          this.#unanswered[kind]++;
          this.#emit({ type: 'question', ...ids, kind, request });
        },
        next: (answer) => this.#emit({ type: 'answer', ...ids, answer }),
        error: (error: unknown) => this.#emit({ type: 'answer', ...ids, error }),
        finalize: () => this.#unanswered[kind]--,
      }),
    );
  }

  settled(settlement: Settlement & { thrown?: unknown }): void {
    if (this.isSettled) return;
    this.isSettled = true;
    const { actionName, invocationId, elapsedMs: durationMs } = this;
    this.#inOrder(() =>
      this.deliver({ actionName, invocationId, type: 'settled', durationMs, ...settlement }),
    );
  }

  #emit(event: CallEvent): void {
    if (!this.isSettled) this.#inOrder(() => this.deliver(event));
  }

  #openProgress(): Subject<ProgressUpdate> {
    const { actionName, invocationId } = this;
    const progress$ = new Subject<ProgressUpdate>();
    progress$
      .pipe(progressCeiling())
      .subscribe((update) => this.#emit({ actionName, invocationId, type: 'progress', ...update }));
    return progress$;
  }
}
