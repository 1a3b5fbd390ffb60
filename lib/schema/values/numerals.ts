/** A number as a person types it. */
export const DECIMAL = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;

const significantDigits = (numeral: string): string => {
  const digits = numeral.replace(/e.*|\D/gi, '');
  return digits.slice(
    Math.max(0, digits.search(/[1-9]/)),
    [...digits].findLastIndex((digit) => digit !== '0') + 1,
  );
};

/** Why a numeral would reach the app as another number, if it would. Every way in has this one rule. */
function flawIn(numeral: string): string | undefined {
  const [digits, number] = [significantDigits(numeral), Number(numeral)];
  // Other programs print a fraction with more digits than JavaScript, as in 0.10000000000000001.
  const isLongPrint =
    !Number.isInteger(number) &&
    digits.length === 17 &&
    significantDigits(number.toPrecision(17)) === digits;
  const isExact =
    Number.isFinite(number) && (digits === significantDigits(String(number)) || isLongPrint);
  return isExact ? undefined : `${numeral.slice(0, 40)} cannot be held exactly as a number`;
}

/** The number that a text spells, if it spells one. It throws if that number would be rounded. */
export function readNumeral(text: string): number | undefined {
  const numeral = text.trim();
  if (!DECIMAL.test(numeral)) return undefined;
  const flaw = flawIn(numeral);
  if (flaw) throw new RangeError(flaw);
  return Number(numeral);
}

/** `JSON.parse`, which throws a RangeError if a number would be rounded, or it nests too deep. */
export function readJson(json: string, deepest = Infinity): unknown {
  const value: unknown = JSON.parse(json);
  let depth = 0;
  // Escapes go first, since a pattern that steps over millions of them overflows the stack.
  for (const [token] of json.replace(/\\./g, '').matchAll(/"[^"]*"|-?\d[\d.e+-]*|[[\]{}]/gi)) {
    if ('[{'.includes(token)) depth++;
    else if (']}'.includes(token)) depth--;
    else if (!token.startsWith('"')) readNumeral(token);
    if (depth > deepest)
      throw new RangeError(`JSON in a string may nest only ${deepest} levels deep`);
  }
  return value;
}
