import { Observable, type Subscriber } from 'rxjs';

/**
 * A subject that ends once, with one value or none, and replays that end to a late subscriber.
 * RxJS's subjects remove observers from an array, which is quadratic with many; this one keeps a Set.
 */
export class OnceSubject<T> extends Observable<T> {
  readonly #subscribers = new Set<Subscriber<T>>();
  #replay?: (subscriber: Subscriber<T>) => void;

  constructor() {
    super((subscriber) => {
      if (this.#replay) return this.#replay(subscriber);
      this.#subscribers.add(subscriber);
      return () => this.#subscribers.delete(subscriber);
    });
  }

  get ended(): boolean {
    return this.#replay !== undefined;
  }

  next(value: T): void {
    this.#end((subscriber) => {
      subscriber.next(value);
      subscriber.complete();
    });
  }

  complete(): void {
    this.#end((subscriber) => subscriber.complete());
  }

  #end(replay: (subscriber: Subscriber<T>) => void): void {
    if (this.#replay) return;
    this.#replay = replay;
    this.#subscribers.forEach(replay);
  }
}
