/** A number as a person types it into a form. */
export const DECIMAL = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;

/** The numerals and brackets of valid JSON, in order. */
export function* numeralsAndBrackets(json: string): Generator<string> {
  // Escapes go first, since a pattern that steps over millions of them overflows the stack.
  for (const [token] of json.replace(/\\./g, '').matchAll(/"[^"]*"|-?\d[\d.e+-]*|[[\]{}]/gi))
    if (!token.startsWith('"')) yield token;
}

const significantDigits = (numeral: string): string | undefined =>
  /[1-9](\d*[1-9])?/.exec(numeral.replace(/e.*|\./gi, ''))?.[0];

export const isExact = (numeral: string): boolean =>
  significantDigits(numeral) === significantDigits(String(Number(numeral)));

export const notExact = (numeral: string): string =>
  `${numeral.slice(0, 40)} cannot be held exactly as a number`;
