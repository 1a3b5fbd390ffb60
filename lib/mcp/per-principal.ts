const NOTHING: ReadonlyMap<never, never> = new Map<never, never>();

/** Entries that only their owner can find, oldest first. An owner with none costs nothing. */
export class PerPrincipal<Key, Value> {
  readonly #byOwner = new Map<string, Map<Key, Value>>();

  of(owner: string): ReadonlyMap<Key, Value> {
    return this.#byOwner.get(owner) ?? NOTHING;
  }

  set(owner: string, key: Key, value: Value): void {
    const entries = this.#byOwner.get(owner) ?? new Map<Key, Value>();
    this.#byOwner.set(owner, entries.set(key, value));
  }

  delete(owner: string, key: Key): void {
    const entries = this.#byOwner.get(owner);
    if (entries?.delete(key) && entries.size === 0) this.#byOwner.delete(owner);
  }

  /** Everyone's, as a copy. */
  all(): Value[] {
    return [...this.#byOwner.values()].flatMap((entries) => [...entries.values()]);
  }
}
