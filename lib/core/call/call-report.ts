import { defer, Observable, Subject, type Subscriber } from 'rxjs';
import type { LogEntry, ProgressUpdate } from '../../protocol/host-shapes.js';
import type { Agent } from '../../protocol/shapes.js';
import { now } from '../../util/clock.js';
import type { CallEvent, Consent, Settlement } from './events.js';
import { progressCeiling } from './progress-ceiling.js';

type QuestionKind = 'sample' | 'elicit';

/** What an answer means to whoever asked. An error that means nothing fails the question. */
export interface Interpretation<Answer, T> {
  readonly ofAnswer: (answer: Answer) => T;
  readonly ofError?: ((error: unknown) => T | undefined) | undefined;
}

export const asItCame = { ofAnswer: <T>(answer: T): T => answer };

/** Writes one call's events, for a local and a remote call alike. Nothing follows `settled`. */
export class CallReport {
  isSettled = false;
  readonly startedAt = now();
  readonly #unanswered = { sample: 0, elicit: 0 };
  #undelivered?: CallEvent[];
  #progress$?: Subject<ProgressUpdate>;
  #questions = 0;

  constructor(
    readonly actionName: string,
    readonly invocationId: string,
    private readonly deliver: (event: CallEvent) => void,
    /** The highest percent of a task's earlier runs. */
    private readonly ceiling?: number,
  ) {}

  get isAwaitingModel(): boolean {
    return this.#unanswered.sample > 0;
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

  consent(state: Consent): void {
    this.#emit({ type: 'consent', invocationId: this.invocationId, state });
  }

  /** Reports a question, asks it, reports its answer, and gives what that answer means. */
  question$<Answer, T>(
    kind: QuestionKind,
    request: unknown,
    ask: () => Observable<Answer>,
    interpretation: Interpretation<Answer, T>,
  ): Observable<T> {
    return new Observable((subscriber) => {
      const { invocationId } = this;
      const questionId = `${invocationId}.${++this.#questions}`;
      this.#emit({ type: 'question', invocationId, questionId, kind, request });
      if (!subscriber.closed)
        this.#awaitAnswer(kind, questionId, defer(ask), interpretation, subscriber);
    });
  }

  settled(settlement: Settlement & { thrown?: unknown }): void {
    const { actionName, invocationId } = this;
    const durationMs = Math.floor(now() - this.startedAt);
    this.#emit(
      Object.assign({ actionName, invocationId, type: 'settled' as const, durationMs }, settlement),
    );
  }

  #awaitAnswer<Answer, T>(
    kind: QuestionKind,
    questionId: string,
    answer$: Observable<Answer>,
    { ofAnswer, ofError }: Interpretation<Answer, T>,
    asker: Subscriber<T>,
  ): void {
    const { invocationId } = this;
    this.#unanswered[kind]++;
    asker.add(() => this.#unanswered[kind]--);
    asker.add(
      answer$.subscribe({
        next: (answer) => {
          this.#emit({ type: 'answer', invocationId, questionId, answer });
          asker.next(ofAnswer(answer));
          asker.complete();
        },
        error: (error: unknown) => {
          this.#emit({ type: 'answer', invocationId, questionId, error });
          const meaning = ofError?.(error);
          if (meaning === undefined) return asker.error(error);
          asker.next(meaning);
          asker.complete();
        },
      }),
    );
  }

  /**
   * A listener may end the call while it hears an event. The `settled` event then waits until every
   * listener has heard the earlier event.
   */
  #emit(event: CallEvent): void {
    if (this.isSettled) return;
    this.isSettled = event.type === 'settled';
    if (this.#undelivered) {
      this.#undelivered.push(event);
      return;
    }
    this.#undelivered = [event];
    for (const next of this.#undelivered) this.deliver(next);
    this.#undelivered = undefined;
  }

  #openProgress(): Subject<ProgressUpdate> {
    const { actionName, invocationId } = this;
    const progress$ = new Subject<ProgressUpdate>();
    progress$
      .pipe(progressCeiling(this.ceiling))
      .subscribe((update) => this.#emit({ actionName, invocationId, type: 'progress', ...update }));
    return progress$;
  }
}
