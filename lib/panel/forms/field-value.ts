import { messageOf } from '../../protocol/message-of.js';
import { readJson, readNumeral } from '../../schema/values/numerals.js';
import { DEEPEST_JSON } from '../../schema/values/read-string.js';
import type { Field } from './fields.js';

/**
 * What a field gives, from the text that was typed or the values that were picked. `undefined`
 * leaves the field out. It throws what the user must put right.
 */
export function fieldValue(field: Field, entered: string | unknown[]): unknown {
  const { kind } = field;
  if (kind === 'checkbox') return entered.length > 0;
  const content = typeof entered === 'string' && kind !== 'text' ? entered.trim() : entered;
  if (content.length === 0) return emptyValue(field);
  if (typeof content !== 'string') return kind === 'choice' ? content[0] : content;
  if (kind === 'text') return content;
  return kind === 'json' ? parseJson(content) : parseNumber(content, kind === 'integer');
}

function emptyValue({ kind, isRequired, isNullable, initial }: Field): unknown {
  // To leave out a field that the user has emptied would bring its default back.
  if (!isRequired && initial === undefined) return undefined;
  if (isNullable) return null;
  if (kind === 'text') return '';
  if (kind === 'choices') return [];
  if (isRequired) throw new Error(kind === 'choice' ? 'Choose one.' : 'Fill this in.');
  return undefined;
}

function parseNumber(text: string, mustBeWhole: boolean): number {
  const number = readNumeral(text);
  if (number === undefined) throw new Error('Type a number, such as 1200 or 0.5, with no commas.');
  if (mustBeWhole && !Number.isInteger(number)) throw new Error('Type a whole number.');
  return number;
}

function parseJson(text: string): unknown {
  try {
    return readJson(text, DEEPEST_JSON);
  } catch (cause) {
    if (cause instanceof RangeError) throw cause;
    throw new Error(`This is not JSON: ${messageOf(cause)}`, { cause });
  }
}
