import { map, noop, type Observable } from 'rxjs';
import { withoutUndefined } from '../../protocol/json-values.js';
import {
  BackplaneAway,
  type ReadOptions,
  type RecordFields,
  type SharedState,
} from './backplane.js';

/** Old and new replicas meet in a deploy. Raise it only for a change that an old one would misread. */
const VERSION = 1;
/** Our ids are UUIDs. A longer id names nothing, so it is cut before it travels. */
const LONGEST_ID = 100;

export const toRecordFields = (record: object): RecordFields =>
  Object.fromEntries(
    Object.entries(withoutUndefined(record)).map(([name, value]) => [name, JSON.stringify(value)]),
  );

/** One kind of record. Each belongs to a principal, carries a version, and has JSON in its fields. */
export class Records<T extends object> {
  constructor(
    private readonly shared: SharedState,
    private readonly kind: string,
  ) {}

  /** The owner and the id are written as JSON, so that no pair can spell the key of another pair. */
  keyOf(owner: string, id: string): string {
    return `${this.kind}:${JSON.stringify([owner, id.slice(0, LONGEST_ID)])}`;
  }

  get$(key: string, { only, keepMs }: ReadOptions = {}): Observable<T | undefined> {
    return this.shared.get$(key, { only: only && ['version', ...only], keepMs }).pipe(
      map((fields) => {
        if (fields?.version === undefined) return undefined;
        if (Number(fields.version) > VERSION)
          throw new BackplaneAway(
            `A newer release of the server wrote this ${this.kind}. Try again shortly.`,
          );
        const record: Record<string, unknown> = {};
        for (const name in fields) record[name] = JSON.parse(fields[name]!);
        return record as T;
      }),
    );
  }

  set$(key: string, record: T, keepMs: number): Observable<unknown> {
    return this.shared.set$(key, toRecordFields({ version: VERSION, ...record }), keepMs);
  }

  /** Says whether the record exists. `undefined` removes the field. */
  update$<Field extends keyof T & string>(
    key: string,
    field: Field,
    value: T[Field] | undefined,
  ): Observable<boolean> {
    return this.shared.update$(key, field, value === undefined ? undefined : JSON.stringify(value));
  }

  delete$(key: string): Observable<unknown> {
    return this.shared.delete$(key);
  }

  /** Deletes without waiting. If that fails, the record still expires. */
  discard(key: string): void {
    this.delete$(key).subscribe({ error: noop });
  }
}
