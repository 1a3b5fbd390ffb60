/** One marble: a letter, or `|`. */
export interface Marble {
  readonly ms: number;
  readonly symbol: string;
}

interface Row {
  text: string;
  /** The time that the text has reached. */
  ms: number;
}

const MOST_DASHES = 8;

/** Any letter can be a marble, and a test may need more than the Latin ones. */
export function* letters(): Generator<string, never> {
  yield* 'abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ';
  for (let code = 0xc0; ; code++) {
    const character = String.fromCodePoint(code);
    if (/[\p{Ll}\p{Lu}\p{Unified_Ideograph}]/u.test(character)) yield character;
  }
}

function pause(ms: number): string {
  if (ms <= MOST_DASHES) return '-'.repeat(ms);
  return ms % 1000 === 0 ? ` ${ms / 1000}s ` : ` ${ms}ms `;
}

/**
 * Several streams as marble strings, lined up. A group takes as many milliseconds as it has
 * characters, so what follows it too soon goes on a further row, to be merged with the first.
 */
export function diagrams(streams: readonly (readonly Marble[])[]): string[][] {
  const rowsOf = streams.map((): Row[] => [{ text: '', ms: 0 }]);
  const instants = new Map<number, string[][]>();
  for (const [stream, marbles] of streams.entries())
    for (const { ms, symbol } of marbles) {
      const groups = instants.get(ms) ?? streams.map((): string[] => []);
      groups[stream]!.push(symbol);
      instants.set(ms, groups);
    }

  let column = 0;
  for (const [ms, groups] of [...instants].sort(([left], [right]) => left - right)) {
    const cells = groups.flatMap((symbols, stream) => {
      if (symbols.length === 0) return [];
      const rows = rowsOf[stream]!;
      const row = rows.find((other) => other.ms <= ms) ?? rows[rows.push({ text: '', ms: 0 }) - 1]!;
      const cell = symbols.length > 1 ? `(${symbols.join('')})` : symbols[0]!;
      const lead = pause(ms - row.ms);
      row.text += row.text === '' ? lead.trimStart() : lead;
      row.ms = ms + [...cell].length;
      return [{ row, cell }];
    });
    column = Math.max(column, ...cells.map(({ row }) => row.text.length));
    for (const { row, cell } of cells) row.text = row.text.padEnd(column) + cell;
    column++;
  }
  return rowsOf.map((rows) => {
    // Merged rows end only when each has.
    const ends = rows.some(({ text }) => text.includes('|'));
    return rows.map(({ text }) => (ends && !text.includes('|') ? withEnd(text) : text));
  });
}

const withEnd = (row: string): string => row.replace(/(?:\(([^(]*)\)|(.))$/u, '($1$2|)');
