import { BehaviorSubject, filter, NEVER, Subscription, type Observable } from 'rxjs';
import { after } from './deadline.js';
import { OnceSubject } from './once-subject.js';

/** How long the answers of the calls that a shutdown has cut short have to get out. */
export const LAST_ANSWERS_MS = 1000;

export interface ShutdownTimes {
  /** How long new work is still taken after the stop. */
  readonly drainDelayMs: number;
  /** How long open work then has to finish. */
  readonly drainMs: number;
}

/** The stages of stopping, for all the ways in that stop together. Unsubscribing skips to the last. */
export class Shutdown extends Subscription {
  /** Fires at the stop, when a balancer should look elsewhere. */
  readonly stopping$ = new OnceSubject<void>();
  /** Fires when no more work is taken. */
  readonly draining$ = new OnceSubject<void>();
  /** Fires when the work that is still open is cut short. */
  readonly closed$ = new OnceSubject<void>();

  readonly #unfinished$ = new BehaviorSubject(0);
  #stopped?: Promise<void>;

  constructor(private readonly times: ShutdownTimes = { drainDelayMs: 0, drainMs: 0 }) {
    super(() => [this.closed$, this.draining$, this.stopping$].forEach((stage$) => stage$.next()));
  }

  /** Makes the shutdown wait, until the Subscription ends. */
  hold(): Subscription {
    this.#unfinished$.next(this.#unfinished$.value + 1);
    return new Subscription(() => this.#unfinished$.next(this.#unfinished$.value - 1));
  }

  /** Goes through the stages, once however often it is called. */
  stop(): Promise<void> {
    return (this.#stopped ??= this.#run());
  }

  async #run(): Promise<void> {
    const { drainDelayMs, drainMs } = this.times;
    this.stopping$.next();
    if (drainDelayMs > 0) await this.#wait(drainDelayMs, NEVER);

    const finished$ = this.#unfinished$.pipe(filter((count) => count === 0));
    this.draining$.next();
    await this.#wait(drainMs, finished$);
    this.closed$.next();
    await this.#wait(LAST_ANSWERS_MS, finished$);
    this.unsubscribe();
  }

  async #wait(ms: number, until$: Observable<unknown>): Promise<void> {
    const waiting = new Subscription();
    this.add(waiting);
    const end = (): void => waiting.unsubscribe();
    waiting.add(after(ms, end));
    waiting.add(until$.subscribe(end));
    await new Promise<void>((resolve) => waiting.add(resolve));
  }
}
