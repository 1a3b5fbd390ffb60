import type { Subscriber } from 'rxjs';

/** Whoever waits for an answer to one of an invocation's questions. */
export class OpenQuestions {
  readonly #askers = new Set<Subscriber<unknown>>();

  add(asker: Subscriber<unknown>): void {
    this.#askers.add(asker);
    asker.add(() => this.#askers.delete(asker));
  }

  /** Fails those that wait now. The error is made only if someone does, since a stack trace is slow. */
  fail(errorFor: () => unknown): void {
    for (const asker of [...this.#askers]) asker.error(errorFor());
  }
}
