import { noop, Observable, type Observer } from 'rxjs';

type Listener<T> = Omit<Observer<T>, 'error'>;

/**
 * A subject that ends once, with one value or none, and replays that end to a late subscriber.
 * Every listener hears the value before any hears the completion. RxJS's subjects remove
 * observers from an array, which is quadratic with many; this one keeps a Set.
 */
export class OnceSubject<T> extends Observable<T> {
  readonly #listeners = new Set<Listener<T>>();
  #values: [T] | [] | undefined;

  constructor() {
    super((subscriber) => this.listen(subscriber));
  }

  get ended(): boolean {
    return this.#values !== undefined;
  }

  get value(): T | undefined {
    return this.#values?.[0];
  }

  /** `subscribe` for the runtime's own listeners, which never throw. Gives the way to stop. */
  listen(listener: Listener<T>): () => void {
    if (!this.#values) {
      this.#listeners.add(listener);
      return () => this.#listeners.delete(listener);
    }
    for (const value of this.#values) listener.next(value);
    listener.complete();
    return noop;
  }

  next(value: T): void {
    this.#end([value]);
  }

  complete(): void {
    this.#end([]);
  }

  #end(values: [T] | []): void {
    if (this.#values) return;
    this.#values = values;
    for (const value of values) for (const listener of this.#listeners) listener.next(value);
    for (const listener of this.#listeners) listener.complete();
  }
}

/** The end of something, to look at and to listen for. */
export type Ending = Pick<OnceSubject<unknown>, 'ended' | 'value' | 'listen'>;

class FirstEnding implements Ending {
  constructor(private readonly endings: Ending[]) {}

  get ended(): boolean {
    return this.endings.some(({ ended }) => ended);
  }

  get value(): unknown {
    return this.endings.find(({ ended }) => ended)?.value;
  }

  listen(listener: Listener<unknown>): () => void {
    const stops = this.endings.map((ending) => ending.listen(listener));
    return () => stops.forEach((stop) => stop());
  }
}

/**
 * The first of several endings. It counts as ended at once, even for a listener that has not been
 * told yet.
 */
export const firstOf = (...endings: Ending[]): Ending => new FirstEnding(endings);

export const ended$ = (ending: Ending): Observable<unknown> =>
  new Observable((subscriber) => ending.listen(subscriber));
