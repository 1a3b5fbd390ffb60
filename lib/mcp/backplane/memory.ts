import { BehaviorSubject, Observable, Subscription } from 'rxjs';
import { now } from '../../util/clock.js';
import { expiry } from '../../util/operators/deadline.js';
import { KeyedSubject } from '../../util/operators/keyed-subject.js';
import { OnceSubject } from '../../util/operators/once-subject.js';
import { Tally } from '../../util/tally.js';
import {
  backplaneOf,
  type Backplane,
  type Job,
  type JobRunner,
  type ReadOptions,
  type RecordFields,
  type SharedState,
} from './backplane.js';

const MINUTE_MS = 60_000;

interface Stored {
  readonly fields: Map<string, string>;
  expiry: Subscription;
}

/** A step that is done when it is subscribed to, so that it also runs in virtual time. */
const atOnce$ = <T>(step: () => T): Observable<T> =>
  new Observable((subscriber) => {
    subscriber.next(step());
    subscriber.complete();
  });

class MemoryState implements Omit<SharedState, 'unsubscribe'> {
  readonly isUp$ = new BehaviorSubject(true);
  readonly #records = new Map<string, Stored>();
  readonly #channels = new KeyedSubject<string>();
  readonly #leases = new Set<string>();
  readonly #runners = new Set<JobRunner>();
  readonly #waitingJobs: string[] = [];

  get$(key: string, { only, keepMs }: ReadOptions = {}): Observable<RecordFields | undefined> {
    return atOnce$(() => {
      const stored = this.#records.get(key);
      if (!stored) return undefined;
      if (keepMs !== undefined) this.#keep(key, stored, keepMs);
      const found: Record<string, string> = {};
      for (const name of only ?? stored.fields.keys()) {
        const value = stored.fields.get(name);
        if (value !== undefined) found[name] = value;
      }
      return found;
    });
  }

  set$(key: string, fields: RecordFields, keepMs: number): Observable<unknown> {
    return atOnce$(() => this.#set(key, fields, keepMs));
  }

  update$(key: string, field: string, value: string | undefined): Observable<boolean> {
    return atOnce$(() => {
      const fields = this.#records.get(key)?.fields;
      if (value === undefined) fields?.delete(field);
      else fields?.set(field, value);
      return fields !== undefined;
    });
  }

  delete$(key: string): Observable<unknown> {
    return atOnce$(() => this.#delete(key));
  }

  publish$(channel: string, text: string): Observable<unknown> {
    return atOnce$(() => this.#channels.next(channel, text));
  }

  channel$(channel: string): Observable<string> {
    return this.#channels.of$(channel);
  }

  lease$(key: string): Observable<'held' | 'busy'> {
    return new Observable((subscriber) => {
      if (this.#leases.has(key)) return subscriber.next('busy');
      this.#leases.add(key);
      subscriber.add(() => this.#leases.delete(key));
      subscriber.next('held');
    });
  }

  count$(key: string, perMinute: number): Observable<number> {
    return atOnce$(() => {
      const { fields } =
        this.#records.get(key) ?? this.#set(key, { endsAt: String(now() + MINUTE_MS) }, MINUTE_MS);
      const uses = Number(fields.get('uses') ?? 0) + 1;
      fields.set('uses', String(uses));
      return uses > perMinute ? Math.max(1, Number(fields.get('endsAt')) - now()) : 0;
    });
  }

  enqueue$(key: string): Observable<unknown> {
    return atOnce$(() => this.#start(key));
  }

  work(run$: JobRunner): Subscription {
    this.#runners.add(run$);
    for (const key of this.#waitingJobs.splice(0)) this.#start(key);
    return new Subscription(() => this.#runners.delete(run$));
  }

  clear(): void {
    for (const key of this.#records.keys()) this.#delete(key);
  }

  #start(key: string): void {
    const [run$] = this.#runners;
    if (!run$) {
      this.#waitingJobs.push(key);
      return;
    }
    const update$: Job['update$'] = (fields, keepMs) =>
      atOnce$(() => this.#records.has(key) && !!this.#set(key, fields, keepMs));
    run$({ key, lost$: new OnceSubject(), update$ }).subscribe(
      (verdict) => verdict === 'again' && this.#start(key),
    );
  }

  #set(key: string, fields: RecordFields, keepMs: number): Stored {
    const stored = this.#records.get(key) ?? { fields: new Map(), expiry: Subscription.EMPTY };
    for (const [name, value] of Object.entries(fields)) stored.fields.set(name, value);
    this.#records.set(key, stored);
    this.#keep(key, stored, keepMs);
    return stored;
  }

  #keep(key: string, stored: Stored, keepMs: number): void {
    stored.expiry.unsubscribe();
    stored.expiry = expiry(keepMs, () => this.#records.delete(key));
  }

  #delete(key: string): void {
    this.#records.get(key)?.expiry.unsubscribe();
    this.#records.delete(key);
  }
}

/** The backplane of one process. It forgets an app's records when the last of its servers stops. */
export function memoryBackplane(): Backplane {
  const states = new Map<string, SharedState>();
  const servers = new Tally();
  return backplaneOf((appId) => {
    const state = states.get(appId) ?? Object.assign(new MemoryState(), { unsubscribe });
    function unsubscribe(this: MemoryState): void {
      servers.add(appId, -1);
      if (servers.of(appId) === 0) this.clear();
    }
    states.set(appId, state);
    servers.add(appId, 1);
    return state;
  });
}
