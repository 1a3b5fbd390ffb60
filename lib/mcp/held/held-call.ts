import {
  BehaviorSubject,
  defer,
  distinctUntilKeyChanged,
  from,
  map,
  merge,
  scan,
  Subject,
  Subscription,
  takeUntil,
  takeWhile,
  type Observable,
} from 'rxjs';
import { follow$ } from '../../core/app/listing.js';
import type { Principal } from '../../core/app/principal.js';
import { MIB } from '../../protocol/limits.js';
import { jsonBytes } from '../../tools/results/message-size.js';
import { memoize } from '../../util/memoize.js';
import { OnceSubject } from '../../util/operators/once-subject.js';
import type { InputRequest, QuestionStep, ReportStep, ResultStep, Step } from '../steps.js';

const MOST_UNHEARD = { count: 2000, bytes: 8 * MIB };

const bytesOf = memoize<ReportStep, number>(jsonBytes);

/** The last of the reports, as many as stay within both limits. */
export function lastReports(
  reports: readonly ReportStep[],
  most: { readonly count: number; readonly bytes: number },
): readonly ReportStep[] {
  const last = reports.slice(-most.count);
  let bytes = 0;
  return last.slice(last.findLastIndex((report) => (bytes += bytesOf(report)) > most.bytes) + 1);
}

export type OpenQuestions = Readonly<Record<string, InputRequest>>;

/** A call that no request carries, or none for long. */
export interface HeldState<Result> {
  /** By a key that the call uses once. */
  readonly questions: OpenQuestions;
  /** What it has reported while no request was attached. */
  readonly unheard: readonly ReportStep[];
  readonly ending?: ResultStep<Result> | { readonly type: 'error'; readonly error: unknown };
}

export type HeldChange<Result> =
  | ReportStep
  | { readonly type: 'asked'; readonly key: string; readonly request: InputRequest }
  | { readonly type: 'settled'; readonly key: string }
  | { readonly type: 'attached' }
  | NonNullable<HeldState<Result>['ending']>;

export function heldReducer<Result>(
  state: HeldState<Result>,
  change: HeldChange<Result>,
): HeldState<Result> {
  switch (change.type) {
    case 'progress':
    case 'log':
      return { ...state, unheard: lastReports([...state.unheard, change], MOST_UNHEARD) };
    case 'attached':
      return { ...state, unheard: [] };
    case 'asked':
      return { ...state, questions: { ...state.questions, [change.key]: change.request } };
    case 'settled': {
      const { [change.key]: settled, ...questions } = state.questions;
      return { ...state, questions };
    }
    default:
      return { ...state, questions: {}, ending: change };
  }
}

/** What an attached request hears. It is plain JSON, so the request may be on another replica. */
export type HeldEvent<Result> =
  | ReportStep
  | { readonly type: 'questions'; readonly questions: OpenQuestions }
  | ResultStep<Result>;

/** A client's answers by the keys of their questions, and whom they came from. */
export interface Answers {
  readonly answers: Readonly<Record<string, unknown>>;
  readonly principal?: Principal | undefined;
}

/**
 * A call that outlives the requests that carry it. It observes the call's steps, and a later
 * request attaches to it. Add the call to it: unsubscribing then cancels that call.
 */
export class HeldCall<Result> extends Subscription {
  readonly state$ = new BehaviorSubject<HeldState<Result>>({ questions: {}, unheard: [] });
  readonly #changes$ = new Subject<HeldChange<Result>>();
  readonly #reports$ = new Subject<ReportStep>();
  readonly #questions = new Map<string, QuestionStep>();
  readonly #dropped$ = new OnceSubject<void>();
  #asked = 0;

  constructor(private readonly keyPrefix = 'q') {
    super(() => this.#dropped$.next());
    this.#changes$.pipe(scan(heldReducer<Result>, this.state$.value)).subscribe(this.state$);
  }

  next(step: Step<Result>): void {
    if (step.type === 'question') this.#ask(step);
    else if (step.type === 'notice') return;
    else if (step.type !== 'result' && this.#reports$.observed) this.#reports$.next(step);
    else this.#changes$.next(step);
  }

  error(error: unknown): void {
    this.#changes$.next({ type: 'error', error });
  }

  /** The id of the task whose questions are open, if they are a task's. */
  get taskId(): string | undefined {
    const [question] = this.#questions.values();
    return question?.task?.id;
  }

  /** Tells the call that its client has left with the open questions. An answer undoes that. */
  markAway(): void {
    for (const { standing, task } of this.#questions.values()) {
      standing.isAway = true;
      task?.onAway();
    }
  }

  /** Only a question that was open before can be answered, or a client could say yes unseen. */
  answer({ answers, principal }: Answers, shown = [...this.#questions.keys()]): void {
    for (const key of shown.filter((key) => Object.hasOwn(answers, key))) {
      const question = this.#questions.get(key);
      if (!question) continue;
      Object.assign(question.standing, { principal, isAway: false });
      question.asker.next(answers[key]);
      question.asker.complete();
    }
  }

  /** The reports that nobody has heard, the later ones, each new set of questions, and the result. */
  attach$(): Observable<HeldEvent<Result>> {
    const states$ = follow$(this.state$, () => this.state$.value).pipe(
      distinctUntilKeyChanged('questions'),
      map(({ questions, ending }): HeldEvent<Result> => {
        if (ending?.type === 'error') throw ending.error;
        return ending ?? { type: 'questions', questions };
      }),
    );
    return defer(() => {
      const { unheard } = this.state$.value;
      this.#changes$.next({ type: 'attached' });
      return merge(from(unheard), this.#reports$, states$);
    }).pipe(
      takeWhile(({ type }) => type !== 'result', true),
      takeUntil(this.#dropped$),
    );
  }

  #ask(question: QuestionStep): void {
    const key = this.keyPrefix + ++this.#asked;
    this.#questions.set(key, question);
    this.#changes$.next({ type: 'asked', key, request: question.request });
    question.asker.add(() => {
      this.#questions.delete(key);
      this.#changes$.next({ type: 'settled', key });
    });
  }
}
