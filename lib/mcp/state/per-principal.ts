import { Subscription } from 'rxjs';
import { ErrorCode, TesseronError } from '../../protocol/errors.js';
import { Tally } from '../../util/tally.js';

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

/** Counts what each principal has open, so that nobody can use up a limit for everyone. */
export class Quota {
  readonly #used = new Tally();

  constructor(
    private readonly name: string,
    private readonly limit: number,
  ) {}

  /** Holds `count` places until the Subscription ends. It throws if they are not free. */
  take(owner: string, count = 1): Subscription {
    const { name, limit } = this;
    if (this.#used.of(owner) + count > limit)
      throw new TesseronError(
        ErrorCode.InternalError,
        `Too many open ${name}: limits.${name} is ${limit}`,
      );
    this.#used.add(owner, count);
    return new Subscription(() => this.#used.add(owner, -count));
  }
}

/** Something that a principal keeps on a shelf. It leaves the shelf when its `lifetime` ends. */
export interface Shelved {
  readonly lifetime: Subscription;
  /** How much memory it holds. */
  readonly chars: number;
}

/** What each principal keeps, within a limit on the count and one on the size. */
export class Shelf<Entry extends Shelved> extends Subscription {
  readonly #entries = new PerPrincipal<string, Entry>();
  readonly #chars = new Tally();

  constructor(private readonly most: { readonly entries: number; readonly chars: number }) {
    super(() => this.#entries.all().forEach(({ lifetime }) => lifetime.unsubscribe()));
  }

  get(owner: string, key: string): Entry | undefined {
    return this.#entries.of(owner).get(key);
  }

  put(owner: string, key: string, entry: Entry): void {
    this.#entries.set(owner, key, entry);
    this.#chars.add(owner, entry.chars);
    entry.lifetime.add(() => {
      this.#entries.delete(owner, key);
      this.#chars.add(owner, -entry.chars);
    });
  }

  /** Makes an entry the newest. */
  touch(owner: string, key: string, entry: Entry): void {
    this.#entries.delete(owner, key);
    this.#entries.set(owner, key, entry);
  }

  /**
   * Offers `giveUp` the owner's entries, oldest first, until one more of that size fits. Says
   * whether it does.
   */
  makeRoom(owner: string, chars: number, giveUp: (entry: Entry, key: string) => void): boolean {
    const fits = (): boolean => {
      const { size } = this.#entries.of(owner);
      return (
        size === 0 || (size < this.most.entries && this.#chars.of(owner) + chars <= this.most.chars)
      );
    };
    for (const [key, entry] of this.#entries.of(owner)) {
      if (fits()) return true;
      giveUp(entry, key);
    }
    return fits();
  }
}
