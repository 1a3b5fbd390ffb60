import type { CallerOptions } from '../connections.js';
import { ifAnySet, literal } from './literal.js';

/** One agent may need several constants, which differ in whom the app can ask. */
function stemOf({ capabilities: { elicitation, sampling } = {} }: CallerOptions): string {
  const askable = [elicitation && 'User', sampling && 'Model'].filter(Boolean).join('And');
  return askable ? `callerWith${askable}` : 'caller';
}

/** The constants at the top of a spec, which hold the options of its callers. */
export class CallerConstants {
  readonly #namesByCode = new Map<string, string>();
  readonly #countsByStem = new Map<string, number>();

  /** A caller with no options needs none. */
  nameOf(options: CallerOptions): string | undefined {
    if (!ifAnySet(options)) return undefined;
    const code = literal(options);
    if (!this.#namesByCode.has(code)) {
      const stem = stemOf(options);
      const count = (this.#countsByStem.get(stem) ?? 0) + 1;
      this.#countsByStem.set(stem, count);
      this.#namesByCode.set(code, count > 1 ? `${stem}${count}` : stem);
    }
    return this.#namesByCode.get(code);
  }

  declarations(): string[] {
    return [...this.#namesByCode].map(([code, name]) => `const ${name} = ${code};`);
  }
}
