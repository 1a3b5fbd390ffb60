import { noop, Observable, race, type Subscriber } from 'rxjs';
import { transportClosed } from '../protocol/errors.js';
import type { Ending } from '../util/operators/once-subject.js';

/** The requests that this end has sent and that await their answer. */
export class PendingRequests<Answer> {
  readonly #byId = new Map<unknown, Subscriber<Answer>>();
  readonly #failOnClose$: Observable<never>;
  #count = 0;

  /** Ids are numbers from 1, or texts that start with `idPrefix`. */
  constructor(
    transportClosed$: Ending,
    private readonly idPrefix?: string,
  ) {
    this.#failOnClose$ = new Observable((subscriber) =>
      transportClosed$.listen({ next: () => subscriber.error(transportClosed()), complete: noop }),
    );
  }

  /** Cold: each subscription sends a request under a new id, and gives its one answer. */
  request$(send: (id: string | number, waiting: Subscriber<Answer>) => void): Observable<Answer> {
    return race(
      // It goes first and replays, so nothing is sent on a closed transport.
      this.#failOnClose$,
      new Observable<Answer>((waiting) => {
        this.#count++;
        const id = this.idPrefix === undefined ? this.#count : this.idPrefix + this.#count;
        this.#byId.set(id, waiting);
        waiting.add(() => this.#byId.delete(id));
        send(id, waiting);
      }),
    );
  }

  /** Whether this end ever used the number. An answer may come after its request was withdrawn. */
  readonly wasAsked = (id: unknown): boolean =>
    typeof id === 'number' && id >= 1 && id <= this.#count;

  settle(id: unknown, answer: Answer): void {
    const waiting = this.#byId.get(id);
    waiting?.next(answer);
    waiting?.complete();
  }
}
