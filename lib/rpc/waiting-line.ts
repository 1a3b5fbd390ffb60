import { now } from '../util/clock.js';

/** What may happen to a message while its reader is slow. With none of these, it just waits. */
export interface WaitingRule {
  /** Past `unsentBytes`, it replaces the last waiting message of the same key. */
  readonly key?: string;
  /** Past `unsentBytes`, it is dropped and counted. */
  readonly isDroppable?: boolean;
  /**
   * The message is a resource's value. In a flood of such values, other messages may overtake them.
   */
  readonly givesWay?: boolean;
}

interface Entry {
  readonly text: string;
  readonly bytes: number;
  readonly key: string | undefined;
  readonly since: number;
}

// A reader's time depends on the number of messages, so only a great many values delay an answer
// for long.
const FLOOD_VALUES = 10_000;
const PATIENCE_MS = 250;

/** The texts that wait for a reader, in sending order. */
export class WaitingLine {
  readonly #entries = new Set<Entry>();
  /** Those of the entries that do not give way. */
  readonly #urgent = new Set<Entry>();
  readonly #lastByKey = new Map<string | undefined, Entry>();
  #bytes = 0;

  get bytes(): number {
    return this.#bytes;
  }

  get isEmpty(): boolean {
    return this.#entries.size === 0;
  }

  add(text: string, bytes: number, { key, givesWay }: WaitingRule): void {
    const entry = { text, bytes, key, since: givesWay ? 0 : now() };
    this.#entries.add(entry);
    if (!givesWay) this.#urgent.add(entry);
    if (key !== undefined) this.#lastByKey.set(key, entry);
    this.#bytes += bytes;
  }

  discard(key: string | undefined): void {
    const entry = this.#lastByKey.get(key);
    if (entry) this.#remove(entry);
  }

  /** Takes texts from the front, for as long as `wantsMore`. */
  *takeWhile(wantsMore: () => boolean): Generator<string> {
    const lines = this.#isHeldUp() ? [this.#urgent, this.#entries] : [this.#entries];
    for (const line of lines) {
      for (const entry of line) {
        if (!wantsMore()) return;
        this.#remove(entry);
        yield entry.text;
      }
    }
  }

  #isHeldUp(): boolean {
    const [first] = this.#urgent;
    const values = this.#entries.size - this.#urgent.size;
    return first !== undefined && values > FLOOD_VALUES && now() - first.since >= PATIENCE_MS;
  }

  #remove(entry: Entry): void {
    this.#entries.delete(entry);
    this.#urgent.delete(entry);
    if (this.#lastByKey.get(entry.key) === entry) this.#lastByKey.delete(entry.key);
    this.#bytes -= entry.bytes;
  }
}
