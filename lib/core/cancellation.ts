import type { Observable } from 'rxjs';
import type { OnError, TesseronError } from '../protocol/errors.js';
import { OnceSubject } from '../util/once-subject.js';
import { contained } from '../util/contain.js';
import type { CancellationReason, Settlement } from './events.js';

/** One signal in three forms. The stream and the AbortSignal cost as much as a whole call, so each is made on first use. */
export class Cancellation {
  /** Set if the invocation was cut short. */
  error?: TesseronError;
  #outcome?: Settlement['outcome'];
  #subject?: OnceSubject<CancellationReason>;
  #cancellation$?: Observable<CancellationReason>;
  #controller?: AbortController;

  constructor(private readonly onError: OnError) {}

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

  /** The invocation has its answer. That cancels it, unless the handler gave it. */
  end(settlement: Settlement): void {
    this.#outcome = settlement.outcome;
    if (settlement.outcome !== 'succeeded' && settlement.outcome !== 'failed')
      this.error = settlement.error;
    this.#publish();
  }

  #publish(): void {
    if (this.error) {
      this.#controller?.abort(this.error);
      this.#subject?.next(this.#outcome as CancellationReason);
    } else if (this.#outcome) {
      this.#subject?.complete();
    }
  }
}
