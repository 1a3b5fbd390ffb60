import { Subject, type Observable } from 'rxjs';
import { KeyedSubject } from '../../util/operators/keyed-subject.js';
import { follow$ } from './listing.js';

/**
 * An app's definitions of one kind. Of one name, the newest live registration counts. A change
 * costs only as much as the names that it touches.
 */
export class Registry<T extends { readonly name: string }> {
  /** After each change: the definitions that have left or come. */
  readonly changed$ = new Subject<T[]>();
  readonly #nameChanged = new KeyedSubject<void>();
  /**
   * The registrations of each name, oldest first. Each is an object of its own, since one
   * definition may be registered twice.
   */
  readonly #registrations = new Map<string, { definition: T }[]>();
  #current?: ReadonlyMap<string, T>;

  get current(): ReadonlyMap<string, T> {
    return (this.#current ??= new Map(
      Array.from(this.#registrations.keys(), (name) => [name, this.get(name)!]),
    ));
  }

  get(name: string): T | undefined {
    return this.#registrations.get(name)?.at(-1)?.definition;
  }

  entry$(name: string): Observable<T | undefined> {
    return follow$(this.#nameChanged.of$(name), () => this.get(name));
  }

  /** Returns the function that withdraws them. */
  add(definitions: readonly T[]): () => void {
    const boxes = definitions.map((definition) => ({ definition }));
    this.#change(boxes, (live, box) => [...live, box]);
    return () => this.#change(boxes, (live, box) => live.filter((other) => other !== box));
  }

  #change<Box extends { definition: T }>(
    boxes: Box[],
    update: (live: { definition: T }[], box: Box) => { definition: T }[],
  ): void {
    const before = new Map(boxes.map(({ definition: { name } }) => [name, this.get(name)]));
    for (const box of boxes) {
      const { name } = box.definition;
      const live = update(this.#registrations.get(name) ?? [], box);
      if (live.length > 0) this.#registrations.set(name, live);
      else this.#registrations.delete(name);
    }
    const changes = [...before].filter(([name, earlier]) => this.get(name) !== earlier);
    if (changes.length === 0) return;
    this.#current = undefined;
    const touched = changes.flatMap(([name, earlier]) => [earlier, this.get(name)]);
    this.changed$.next(touched.filter((definition) => definition !== undefined));
    for (const [name] of changes) this.#nameChanged.next(name, undefined);
  }
}
