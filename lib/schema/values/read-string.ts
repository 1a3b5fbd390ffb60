import { invalidInput, type Path } from '../issues.js';
import { anyAdmits, type Expectation } from './expectation.js';
import { DECIMAL, readJson, readNumeral } from './numerals.js';

/** JSON inside a string has passed no limit on nesting. */
export const DEEPEST_JSON = 64;

/** Zeros in front make a code, such as a ZIP code, which a number would lose. */
const CODE = /^\s*[+-]?0\d/;

/** The value that a string spells, where that is expected and the string itself is not. */
export function readString(text: string, expected: Expectation, path: Path): unknown {
  if (anyAdmits(expected, text) || CODE.test(text)) return text;
  const isNumeral = DECIMAL.test(text.trim());
  const json = text.trim().replace(/^(true|false)$/i, (word) => word.toLowerCase());
  try {
    if (!anyAdmits(expected, isNumeral ? Number(text) : JSON.parse(json))) return text;
    return isNumeral ? readNumeral(text) : readJson(json, DEEPEST_JSON);
  } catch (error) {
    // Refused here, since a validator that coerces would take the rounded number.
    if (error instanceof RangeError) throw invalidInput(path, error.message);
    return text;
  }
}

/** Models and forms give `null` or a blank text for a field that they mean to leave out. */
export const standsForNothing = (value: unknown, expected: Expectation): boolean =>
  (value === null || (typeof value === 'string' && value.trim() === '')) &&
  !anyAdmits(expected, value);
