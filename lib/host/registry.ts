import { distinctUntilChanged, map, startWith, Subject, type Observable } from 'rxjs';

export type Listing<T> = ReadonlyMap<string, T>;

/** Named things that come and go. Of one name, the newest live registration counts. */
export class Registry<T extends { readonly name: string }> {
  readonly #registrations = new Set<readonly T[]>();
  readonly #changed$ = new Subject<void>();
  #current: Listing<T> = new Map();

  /** The listing now, and after each change. It is read afresh, so a change made by an earlier subscriber is never undone. */
  readonly listing$: Observable<Listing<T>> = this.#changed$.pipe(
    startWith(undefined),
    map(() => this.#current),
    distinctUntilChanged(),
  );

  get current(): Listing<T> {
    return this.#current;
  }

  /** Returns the function that withdraws them. */
  add(items: readonly T[]): () => void {
    this.#registrations.add(items);
    this.#refresh();
    return () => {
      this.#registrations.delete(items);
      this.#refresh();
    };
  }

  #refresh(): void {
    const next = new Map([...this.#registrations].flat().map((item) => [item.name, item]));
    if (next.size === this.#current.size && [...next].every(([name, item]) => this.#current.get(name) === item)) return;
    this.#current = next;
    this.#changed$.next();
  }
}
