import { Observable, type Subscriber } from 'rxjs';

/** A subject for each key. A value costs only its own key's subscribers, unlike a `filter` each. */
export class KeyedSubject<T> {
  readonly #subscribers = new Map<string, Set<Subscriber<T>>>();

  of$(key: string): Observable<T> {
    return new Observable((subscriber) => {
      const subscribers = this.#subscribers.get(key) ?? new Set();
      this.#subscribers.set(key, subscribers.add(subscriber));
      return () => {
        subscribers.delete(subscriber);
        if (subscribers.size === 0) this.#subscribers.delete(key);
      };
    });
  }

  isObserved(key: string): boolean {
    return this.#subscribers.has(key);
  }

  /** Says whether anyone heard it. */
  next(key: string, value: T): boolean {
    const subscribers = [...(this.#subscribers.get(key) ?? [])];
    for (const subscriber of subscribers) subscriber.next(value);
    return subscribers.length > 0;
  }
}
