import { Subject, type Observable } from 'rxjs';
import type * as z from 'zod/mini';
import { follow$, type Listing } from '../../core/app/listing.js';
import type { OnError } from '../../protocol/errors.js';
import { isRecord } from '../../protocol/json-values.js';
import { describeMismatch } from '../../protocol/shapes.js';
import { KeyedSubject } from '../../util/operators/keyed-subject.js';

/** A host's list, as it last sent it. A bad entry is left out with a warning. */
export class RemoteListing<T extends { name: string }> implements Listing<T> {
  current: ReadonlyMap<string, T> = new Map();
  readonly changed$ = new Subject<void>();
  readonly #nameChanged = new KeyedSubject<void>();

  constructor(
    private readonly shape: z.ZodMiniType<T>,
    private readonly warn: OnError,
  ) {}

  get all(): ReadonlyMap<string, T> {
    return this.current;
  }

  get(name: string): T | undefined {
    return this.current.get(name);
  }

  entry$(name: string): Observable<T | undefined> {
    return follow$(this.#nameChanged.of$(name), () => this.get(name));
  }

  replace(entries: unknown[]): void {
    const before = this.current;
    this.current = new Map(entries.flatMap((entry) => this.#read(entry)));
    const names = new Set([...before.keys(), ...this.current.keys()]);
    const changed = [...names].filter((name) => before.get(name) !== this.get(name));
    this.changed$.next();
    for (const name of changed) this.#nameChanged.next(name, undefined);
  }

  #read(entry: unknown): [string, T][] {
    const { data, error } = this.shape.safeParse(entry);
    if (error) {
      const name = JSON.stringify(isRecord(entry) ? entry.name : entry);
      this.warn(new Error(`Left out ${name}: ${describeMismatch(error)}`));
      return [];
    }
    const earlier = this.get(data.name);
    return [[data.name, JSON.stringify(earlier) === JSON.stringify(data) ? earlier! : data]];
  }
}
