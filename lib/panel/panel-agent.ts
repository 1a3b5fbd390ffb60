import { map, Observable, Subject } from 'rxjs';
import type { AppHandle } from '../core/app/app-handle.js';
import type { Caller, ElicitAnswer, FormRequest, SampleRequest } from '../core/call/caller.js';
import { ErrorCode, TesseronError } from '../protocol/errors.js';
import { ALL_CAPABILITIES } from '../protocol/shapes.js';
import { toRenderableForm, type Form } from '../schema/forms/form.js';
import { OnceSubject } from '../util/operators/once-subject.js';

export interface FormQuestion {
  readonly request: FormRequest;
  readonly form: Form;
  readonly answer: (answer: ElicitAnswer) => void;
}

export interface ModelQuestion {
  readonly request: SampleRequest;
  /** `undefined` refuses. */
  readonly answer: (reply: string | undefined) => void;
}

export type OpenQuestion = FormQuestion | ModelQuestion;

/** The counter is shared, so that two panels on one app never use the same ids. */
let lastCall = 0;

/** The panel as an agent of its own, whose user and model are both the person at the page. */
export class PanelAgent {
  readonly #cancels = new Map<string | undefined, Subject<void>>();
  readonly #questions = new Set<OpenQuestion>();
  readonly #closed$ = new OnceSubject<void>();

  readonly #caller: Caller = {
    agent: { id: 'panel', name: 'the panel' },
    capabilities: ALL_CAPABILITIES,
    closed$: this.#closed$,
    // A form that cannot be shown fails its question, as it does for an MCP client.
    elicit$: (request) =>
      this.#ask$<ElicitAnswer>((answer) => ({
        request,
        form: toRenderableForm(request.schema),
        answer,
      })),
    sample$: (request) =>
      this.#ask$<string | undefined>((answer) => ({ request, answer })).pipe(map(replyOrRefusal)),
  };

  constructor(private readonly handle: AppHandle) {}

  /** Starts a call, and gives its id. What becomes of it is in the app's trace. */
  run(name: string, input: unknown): string {
    const invocationId = `panel-${++lastCall}`;
    const cancel$ = new Subject<void>();
    this.#cancels.set(invocationId, cancel$);
    this.handle
      .call$({ name, input, invocationId, cancel$ }, this.#caller)
      .subscribe({ complete: () => this.#cancels.delete(invocationId) });
    return invocationId;
  }

  isRunning(invocationId: string | undefined): boolean {
    return this.#cancels.has(invocationId);
  }

  cancel(invocationId: string | undefined): void {
    this.#cancels.get(invocationId)?.next();
  }

  questionsOf(invocationId: string | undefined): OpenQuestion[] {
    return [...this.#questions].filter(({ request }) => request.invocationId === invocationId);
  }

  /** Ends the open calls, as when an agent's connection closes. */
  close(): void {
    this.#closed$.next();
  }

  #ask$<Answer>(
    toQuestion: (answer: (answer: Answer) => void) => OpenQuestion,
  ): Observable<Answer> {
    return new Observable((subscriber) => {
      const question = toQuestion((answer) => {
        subscriber.next(answer);
        subscriber.complete();
      });
      this.#questions.add(question);
      return () => this.#questions.delete(question);
    });
  }
}

function replyOrRefusal(reply: string | undefined): string {
  if (reply !== undefined) return reply;
  throw new TesseronError(ErrorCode.SamplingNotAvailable, 'The request was refused in the panel');
}
