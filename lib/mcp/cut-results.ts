import { randomUUID } from 'node:crypto';
import type { CallToolResult, Tool } from '@modelcontextprotocol/server';
import type { Subscription } from 'rxjs';
import { ErrorCode, TesseronError } from '../protocol/errors.js';
import { PAGE_INPUT, toPage, type Cutting } from '../tools/results/pages.js';
import { expiry } from './expiry.js';
import { PerPrincipal } from './per-principal.js';

const KEPT_MS = 30 * 60_000;
const MOST_KEPT = 100;
const MOST_CHARS_KEPT = 32_000_000;

export const PAGING_TOOL: Tool = {
  name: 'tesseron__read_result',
  description: 'Read on in a result that was cut, one page at a time.',
  inputSchema: PAGE_INPUT as Tool['inputSchema'],
  annotations: { readOnlyHint: true },
};

/** The whole of each result that was cut, for a while, and for its own principal alone. */
export class CutResults {
  readonly #kept = new PerPrincipal<string, { whole: string; lifetime: Subscription }>();

  constructor(private readonly maxChars: number) {}

  cuttingFor(owner: string): Cutting {
    const keep = (whole: string): string => this.#keep(owner, whole);
    return { maxChars: this.maxChars, readTool: PAGING_TOOL.name, keep };
  }

  whole(owner: string, uri: string): string | undefined {
    return this.#kept.of(owner).get(uri)?.whole;
  }

  page(owner: string, { uri, offset }: Record<string, unknown>): CallToolResult {
    if (typeof uri !== 'string')
      throw new TesseronError(ErrorCode.InputValidation, 'uri: give the URI of the cut result');
    const whole = this.whole(owner, uri.trim());
    if (whole === undefined)
      throw new Error('No cut result has that URI. If it has expired, make its call again.');
    return toPage(whole, { uri: uri.trim(), offset }, this.cuttingFor(owner));
  }

  clear(): void {
    for (const { lifetime } of this.#kept.all()) lifetime.unsubscribe();
  }

  #keep(owner: string, whole: string): string {
    let chars = whole.length;
    [...this.#kept.of(owner).values()].reverse().forEach((older, index) => {
      chars += older.whole.length;
      if (chars > MOST_CHARS_KEPT || index + 1 >= MOST_KEPT) older.lifetime.unsubscribe();
    });
    // No app may have the id `tesseron`.
    const uri = `tesseron://tesseron/results/${randomUUID()}`;
    const lifetime = expiry(KEPT_MS, () => lifetime.unsubscribe());
    lifetime.add(() => this.#kept.delete(owner, uri));
    this.#kept.set(owner, uri, { whole, lifetime });
    return uri;
  }
}
