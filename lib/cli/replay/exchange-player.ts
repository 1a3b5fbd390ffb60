import { AsyncSubject, Subject, throwError, type Observable } from 'rxjs';
import type { AppHandle } from '../../core/app/app-handle.js';
import type { Caller, ElicitAnswer } from '../../core/call/caller.js';
import type { TraceDetail } from '../../core/call/events.js';
import { ErrorCode, TesseronError } from '../../protocol/errors.js';
import type { AgentProfile } from '../../protocol/shapes.js';
import type { EntryOf } from '../recording/entry.js';
import type { RecordedExchange } from '../recording/read-recording.js';
import { addressOf, promptOf, type ReplayStep } from './scenarios.js';

export interface ConnectedAgent extends AgentProfile {
  readonly handle: AppHandle;
  readonly close: () => void;
}

/** Makes the agent's moves in one recorded call or read, and tells what the app gives. */
export class ExchangePlayer {
  readonly #cancel$ = new Subject<void>();
  /** By the id of each recorded question, in the order in which they were asked. */
  readonly #answers = new Map<string, AsyncSubject<unknown>>();

  constructor(
    private readonly exchange: RecordedExchange,
    private readonly connected: ConnectedAgent,
    private readonly observe: (detail: TraceDetail) => void,
  ) {
    for (const entry of exchange.entries)
      if (entry.type === 'question') this.#answers.set(entry.questionId, new AsyncSubject());
  }

  play({ entry, move }: ReplayStep): void {
    if (entry.type === 'started') this.#call(entry);
    else if (entry.type === 'read') this.#read(entry);
    else if (entry.type === 'answer') this.#answer(entry);
    else if (move?.kind === 'cancel') this.#cancel$.next();
    else this.connected.close();
  }

  #call({ actionName, input }: EntryOf<'started'>): void {
    const { handle, agent, capabilities } = this.connected;
    const answers = this.#answers.values();
    const ask$ = (): Observable<unknown> =>
      answers.next().value ?? throwError(() => new Error('The recording has no such question'));
    const elicit$ = ask$ as () => Observable<ElicitAnswer>;
    const caller: Caller = { agent, capabilities, sample$: ask$, elicit$ };
    const prompt = promptOf(this.exchange);
    const request = {
      name: prompt ?? actionName,
      input,
      opensUrls: capabilities.elicitation,
      cancel$: this.#cancel$,
    };
    handle[prompt === undefined ? 'call$' : 'prompt$'](request, caller).subscribe((event) => {
      if (event.type !== 'consent') this.observe(event);
    });
  }

  #read(entry: EntryOf<'read'>): void {
    const { resourceName } = entry;
    this.connected.handle.read$(addressOf(entry)).subscribe({
      next: (value) => this.observe({ type: 'read', resourceName, value }),
      error: (error: unknown) => this.observe({ type: 'read', resourceName, error }),
    });
  }

  #answer({ questionId, answer, error }: EntryOf<'answer'>): void {
    const answer$ = this.#answers.get(questionId);
    if (error) {
      const { code = ErrorCode.HandlerError, message = '', data } = error;
      return answer$?.error(new TesseronError(code, message, data));
    }
    answer$?.next(answer);
    answer$?.complete();
  }
}
