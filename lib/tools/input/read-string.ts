import { invalidInput, type Path } from '../../schema/issues.js';
import { anyAdmits, type Expectation } from '../../schema/values/expectation.js';
import { isExact, notExact, numeralsAndBrackets } from './numerals.js';

/** JSON inside a string has passed no limit on nesting. */
const DEEPEST_JSON = 64;

/** The value that a string spells, where that is expected and the string itself is not. */
export function readString(text: string, expected: Expectation, path: Path): unknown {
  if (anyAdmits(expected, text)) return text;
  const json = text
    .trim()
    .replace(/^(true|false)$/i, (word) => word.toLowerCase())
    .replace(/^-?(?=\.\d)/, (sign) => `${sign}0`);
  let value: unknown;
  try {
    value = JSON.parse(json);
  } catch {
    return text;
  }
  if (!anyAdmits(expected, value)) return text;
  // Refused here, since a validator that coerces would take the rounded number.
  const flaw = flawInJson(json);
  if (flaw) throw invalidInput(path, flaw);
  return value;
}

/** Why valid JSON would not be read as it is written, if it would not. */
export function flawInJson(json: string): string | undefined {
  let depth = 0;
  for (const token of numeralsAndBrackets(json)) {
    if (token === '[' || token === '{') depth++;
    else if (token === ']' || token === '}') depth--;
    else if (!isExact(token)) return notExact(token);
    if (depth > DEEPEST_JSON) return `JSON in a string may nest only ${DEEPEST_JSON} levels deep`;
  }
  return undefined;
}
