import { randomUUID } from 'node:crypto';
import {
  inputRequired,
  type CallToolResult,
  type InputRequest,
  type InputRequiredResult,
  type ServerContext,
} from '@modelcontextprotocol/server';
import {
  filter,
  firstValueFrom,
  fromEvent,
  Observable,
  startWith,
  Subject,
  Subscription,
  switchMap,
  takeUntil,
  timer,
  of,
  type Subscriber,
} from 'rxjs';
import { cancelledByAgent } from '../protocol/errors.js';
import { after } from '../util/deadline.js';
import type { ClientLine, Run } from './client.js';
import { toToolError } from './tool-results.js';

/** Questions asked together may arrive apart, and each round counts against the client's ten. */
const GATHER_MS = 5;
const MOST_REPORTS_BETWEEN_ROUNDS = 1000;
const RESULT_KEPT_MS = 10 * 60_000;
const MOST_PARKED = 1000;

/** An invocation that outlives the requests which carry it: each of its questions ends one request, and the answer starts the next. */
class RoundTripCall extends Subscription implements ClientLine {
  readonly #questions = new Map<string, { request: InputRequest; asker: Subscriber<unknown> }>();
  readonly #changed$ = new Subject<void>();
  readonly #backlog: ((request: ServerContext) => void)[] = [];
  #request?: ServerContext;
  #result?: CallToolResult;
  #asked = 0;

  constructor(
    readonly toolName: string,
    run: Run,
  ) {
    super();
    this.add(
      run(this).subscribe((result) => {
        this.#result = result;
        this.#changed$.next();
        // If it finished while a question was out, the client may come back for the result, or never.
        this.add(after(RESULT_KEPT_MS, () => this.unsubscribe()));
      }),
    );
  }

  readonly ask = (request: InputRequest): Observable<unknown> =>
    new Observable((asker) => {
      const key = `q${++this.#asked}`;
      this.#questions.set(key, { request, asker });
      this.#changed$.next();
      return () => this.#questions.delete(key);
    });

  withRequest(report: (request: ServerContext) => void): void {
    if (this.#request) report(this.#request);
    else if (this.#backlog.push(report) > MOST_REPORTS_BETWEEN_ROUNDS) this.#backlog.shift();
  }

  /** Carries the call until it has a result, or questions for the client. An unanswered question is asked again. */
  async round(
    request: ServerContext,
  ): Promise<{ result: CallToolResult } | { questions: Record<string, InputRequest> }> {
    const { signal, inputResponses = {} } = request.mcpReq;
    this.#request = request;
    for (const report of this.#backlog.splice(0)) report(request);
    for (const [key, answer] of Object.entries(inputResponses))
      this.#questions.get(key)?.asker.next(answer);
    const hasNews = (): boolean => this.#result !== undefined || this.#questions.size > 0;
    const news$ = this.#changed$.pipe(
      startWith(undefined),
      filter(hasNews),
      switchMap(() => (this.#result ? of(0) : timer(GATHER_MS))),
      takeUntil(fromEvent(signal, 'abort')),
    );
    if (!signal.aborted) await firstValueFrom(news$, { defaultValue: 0 });
    this.#request = undefined;
    if (this.#result || signal.aborted)
      return { result: this.#result ?? toToolError(cancelledByAgent()) };
    return {
      questions: Object.fromEntries(
        [...this.#questions].map(([key, question]) => [key, question.request]),
      ),
    };
  }
}

/** Runs calls for a client of the 2026 revision, which takes no requests from the server. */
export class ModernCalls {
  /** By request state: unguessable, and good for one return to the same tool. */
  readonly #parked = new Map<string, RoundTripCall>();

  start(
    toolName: string,
    request: ServerContext,
    run: Run,
  ): Promise<CallToolResult | InputRequiredResult> {
    return this.#carry(new RoundTripCall(toolName, run), request);
  }

  resume(
    toolName: string,
    request: ServerContext,
    state: string,
  ): Promise<CallToolResult | InputRequiredResult> {
    const call = this.#parked.get(state);
    if (call?.toolName !== toolName)
      throw new Error(
        'This call is over: its request state is unknown, spent or expired. It was not run again.',
      );
    this.#parked.delete(state);
    return this.#carry(call, request);
  }

  async #carry(
    call: RoundTripCall,
    request: ServerContext,
  ): Promise<CallToolResult | InputRequiredResult> {
    const outcome = await call.round(request);
    if ('result' in outcome) {
      call.unsubscribe();
      return outcome.result;
    }
    const [oldest] = this.#parked.values();
    if (this.#parked.size >= MOST_PARKED) oldest?.unsubscribe();
    const requestState = randomUUID();
    this.#parked.set(requestState, call);
    call.add(() => this.#parked.delete(requestState));
    return inputRequired({ inputRequests: outcome.questions, requestState });
  }
}
