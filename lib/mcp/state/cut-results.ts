import { catchError, forkJoin, map, of, Subscription, type Observable } from 'rxjs';
import { ErrorCode, TesseronError, type OnError } from '../../protocol/errors.js';
import type { CallToolResult, Tool } from '../../tools/mcp-shapes.js';
import { PAGE_INPUT, toPage, type Cutting, type Paging } from '../../tools/results/pages.js';
import { expiry } from '../../util/operators/deadline.js';
import type { SharedState } from '../backplane/backplane.js';
import { Records } from '../backplane/records.js';
import { Shelf, type Shelved } from './per-principal.js';

const KEPT_MS = 30 * 60_000;
/** No app may have the id `tesseron`. */
const URI_START = 'tesseron://tesseron/results/';

export const PAGING_TOOL: Tool = {
  name: 'tesseron__read_result',
  description: 'Read on in a result that was cut, one page at a time.',
  inputSchema: PAGE_INPUT,
  annotations: { readOnlyHint: true },
};

export const isCutResultUri = (uri: string): boolean => uri.startsWith(URI_START);

/** The whole of each result that was cut, for a while, and for its own principal alone. */
export class CutResults extends Subscription {
  readonly #records: Records<{ whole: string }>;
  readonly #kept = new Shelf<Shelved>({ entries: 100, chars: 32_000_000 });
  readonly #paging: Paging;

  constructor(
    shared: SharedState,
    maxChars: number,
    private readonly warn: OnError,
  ) {
    super();
    this.add(this.#kept);
    this.#records = new Records(shared, 'result');
    this.#paging = { maxChars, readTool: PAGING_TOOL.name };
  }

  get isOn(): boolean {
    return this.#paging.maxChars < Infinity;
  }

  /**
   * Gives what `present` makes, once all that it has cut can be read on any replica. That replaces
   * what was cut earlier under the same `resultId`.
   */
  cutting$<T>(owner: string, present: (cut: Cutting) => T, resultId?: string): Observable<T> {
    const stored: Observable<unknown>[] = [];
    const keep = (whole: string): string => {
      const id = resultId ? `${resultId}-${stored.length}` : crypto.randomUUID();
      stored.push(this.#store$(owner, id, whole));
      return URI_START + id;
    };
    const { maxChars, readTool } = this.#paging;
    const presented = present({ maxChars, readTool, keep });
    return stored.length === 0 ? of(presented) : forkJoin(stored).pipe(map(() => presented));
  }

  whole$(owner: string, uri: string): Observable<string | undefined> {
    if (!isCutResultUri(uri)) return of(undefined);
    const key = this.#records.keyOf(owner, uri.slice(URI_START.length));
    return this.#records.get$(key).pipe(map((record) => record?.whole));
  }

  page$(owner: string, { uri, offset }: Record<string, unknown>): Observable<CallToolResult> {
    if (typeof uri !== 'string')
      throw new TesseronError(ErrorCode.InputValidation, 'uri: give the URI of the cut result');
    return this.whole$(owner, uri.trim()).pipe(
      map((whole) => {
        if (whole === undefined)
          throw new Error('No cut result has that URI. If it has expired, make its call again.');
        return toPage(whole, { uri: uri.trim(), offset }, this.#paging);
      }),
    );
  }

  /** It never fails: the action has run, so its caller must get the first page in any case. */
  #store$(owner: string, id: string, whole: string): Observable<unknown> {
    const key = this.#records.keyOf(owner, id);
    this.#kept.get(owner, key)?.lifetime.unsubscribe();
    this.#kept.makeRoom(owner, whole.length, (older, olderKey) => {
      older.lifetime.unsubscribe();
      this.#records.discard(olderKey);
    });
    const lifetime = expiry(KEPT_MS, () => lifetime.unsubscribe());
    this.#kept.put(owner, key, { lifetime, chars: whole.length });
    return this.#records
      .set$(key, { whole }, KEPT_MS)
      .pipe(
        catchError((cause: unknown) =>
          of(this.warn(new Error('The rest of a cut result could not be kept', { cause }))),
        ),
      );
  }
}
