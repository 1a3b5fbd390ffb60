import { noop, Observable, type Observer, type TeardownLogic } from 'rxjs';

type Listener<T> = Omit<Observer<T>, 'error'>;

/**
 * A subject that ends once, with one value or none, and replays that end to a late subscriber.
 * RxJS's subjects remove observers from an array, which is quadratic with many; this one keeps a Set.
 */
export class OnceSubject<T> extends Observable<T> {
  readonly #listeners = new Set<Listener<T>>();
  #replay?: (listener: Listener<T>) => void;

  constructor() {
    super((subscriber) => this.#listen(subscriber));
  }

  get ended(): boolean {
    return this.#replay !== undefined;
  }

  /** Fails with the value. An operator would cost each subscriber 500 bytes more. */
  asFailure(): Observable<never> {
    return new Observable((subscriber) =>
      this.#listen({ next: (value) => subscriber.error(value), complete: noop }),
    );
  }

  next(value: T): void {
    this.#end((listener) => {
      listener.next(value);
      listener.complete();
    });
  }

  complete(): void {
    this.#end((listener) => listener.complete());
  }

  #listen(listener: Listener<T>): TeardownLogic {
    if (this.#replay) return this.#replay(listener);
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  #end(replay: (listener: Listener<T>) => void): void {
    if (this.#replay) return;
    this.#replay = replay;
    this.#listeners.forEach(replay);
  }
}
