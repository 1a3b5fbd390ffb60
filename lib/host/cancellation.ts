import type { Observable } from 'rxjs';
import type { OnError, TesseronError } from '../protocol/errors.js';
import { OnceSubject } from '../rpc/once-subject.js';
import { contained } from './contain.js';

/** Why an invocation was cut short: the agent's cancel, its deadline, or the transport closing. */
export type CancellationReason = 'cancelled' | 'timeout' | 'closed';

/** One signal in three forms. The stream and the AbortSignal cost as much as a whole call, so each is made on first use. */
export class Cancellation {
  #outcome?: { reason: CancellationReason; error: TesseronError } | 'answered';
  #subject?: OnceSubject<CancellationReason>;
  #cancellation$?: Observable<CancellationReason>;
  #controller?: AbortController;

  constructor(private readonly onError: OnError) {}

  get cancelled(): boolean {
    return typeof this.#outcome === 'object';
  }

  get cancellation$(): Observable<CancellationReason> {
    const subject = (this.#subject ??= new OnceSubject());
    this.#publish();
    return (this.#cancellation$ ??= contained(subject, this.onError));
  }

  get signal(): AbortSignal {
    this.#controller ??= new AbortController();
    this.#publish();
    return this.#controller.signal;
  }

  cancel(reason: CancellationReason, error: TesseronError): void {
    this.#outcome = { reason, error };
    this.#publish();
  }

  /** The invocation got its answer without being cancelled. */
  complete(): void {
    this.#outcome = 'answered';
    this.#publish();
  }

  #publish(): void {
    if (this.#outcome === 'answered') {
      this.#subject?.complete();
    } else if (this.#outcome) {
      this.#controller?.abort(this.#outcome.error);
      this.#subject?.next(this.#outcome.reason);
    }
  }
}
