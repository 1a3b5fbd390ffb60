import type { InputRequest, ServerContext } from '@modelcontextprotocol/server';
import {
  filter,
  firstValueFrom,
  map,
  Observable,
  of,
  startWith,
  Subject,
  Subscription,
  switchMap,
  takeUntil,
  timer,
  type Subscriber,
} from 'rxjs';
import { cancelledByAgent } from '../protocol/errors.js';
import type { ClientLine, PreparedCall } from './client.js';

/** Questions asked together may arrive apart, and each round counts against the client's ten. */
const GATHER_MS = 5;
const MOST_REPORTS_BETWEEN_ROUNDS = 1000;

type Ending = { result: unknown } | { error: unknown };

/**
 * A call of a 2026 client, which takes no requests from the server. It outlives the requests that
 * carry it: its questions end one request, and their answers start the next.
 */
export class RoundTripCall extends Subscription implements ClientLine {
  readonly #questions = new Map<string, { request: InputRequest; asker: Subscriber<unknown> }>();
  readonly #changed$ = new Subject<void>();
  readonly #backlog: ((request: ServerContext) => void)[] = [];
  #request: ServerContext | undefined;
  #ending?: Ending;
  #asked = 0;
  /** Only what the client was shown can be answered, or it could say yes unseen. */
  #shown: string[] = [];

  readonly ask = (request: InputRequest): Observable<unknown> =>
    new Observable((asker) => {
      const key = `q${++this.#asked}`;
      this.#questions.set(key, { request, asker });
      this.#changed$.next();
      return () => this.#questions.delete(key);
    });

  constructor(run: PreparedCall<unknown>, first: ServerContext) {
    super();
    this.#request = first;
    const end = (ending: Ending): void => {
      this.#ending = ending;
      this.#changed$.next();
    };
    this.add(
      run(this).subscribe({
        next: (result) => end({ result }),
        error: (error: unknown) => end({ error }),
      }),
    );
  }

  /** It may end while a question is out. The client comes back for the result, or never does. */
  get hasEnded(): boolean {
    return this.#ending !== undefined;
  }

  withRequest(report: (request: ServerContext) => void): void {
    if (this.#request) report(this.#request);
    else if (this.#backlog.push(report) > MOST_REPORTS_BETWEEN_ROUNDS) this.#backlog.shift();
  }

  /** Carries the call until it ends, or has questions. An unanswered question is asked again. */
  async round(
    request: ServerContext,
    abandoned$: () => Observable<unknown>,
  ): Promise<Ending | { questions: Record<string, InputRequest> }> {
    this.#request = request;
    for (const report of this.#backlog.splice(0)) report(request);
    const answers = request.mcpReq.inputResponses ?? {};
    for (const key of this.#shown.filter((shown) => shown in answers)) {
      const asker = this.#questions.get(key)?.asker;
      asker?.next(answers[key]);
      asker?.complete();
    }
    const hasNews = this.hasEnded || (await this.#news(abandoned$()));
    this.#request = undefined;
    if (this.#ending) return this.#ending;
    if (!hasNews) return { error: cancelledByAgent() };
    this.#shown = [...this.#questions.keys()];
    const questions = [...this.#questions].map(([key, { request }]) => [key, request] as const);
    return { questions: Object.fromEntries(questions) };
  }

  #news(abandoned$: Observable<unknown>): Promise<boolean> {
    const hasNews = (): boolean => this.hasEnded || this.#questions.size > 0;
    const news$ = this.#changed$.pipe(
      startWith(undefined),
      switchMap(() => (this.#questions.size > 0 && !this.hasEnded ? timer(GATHER_MS) : of(0))),
      map(hasNews),
      filter(Boolean),
      takeUntil(abandoned$),
    );
    return firstValueFrom(news$, { defaultValue: false });
  }
}
