import { ErrorCode } from '../../../protocol/errors.js';
import { isRecord } from '../../../protocol/json-values.js';
import { NOT_RECORDED } from '../../../recording/recorded-value.js';
import { unicodeEscape } from '../../terminal.js';

/** Our own code, inside a value that `literal` writes. */
export class Code {
  constructor(readonly text: string) {}
}

const WIDEST_FLAT = 72;
const IDENTIFIER = /^[a-z_$][\w$]*$/i;
/** What ends a string or a line, drives a terminal, reorders text, or is no character. */
const UNSAFE = /['\\\p{Cc}\p{Cs}\p{Bidi_Control}\u2028\u2029\ufeff]/gu;
const SHORT_ESCAPES: Record<string, string> = { "'": "\\'", '\\': '\\\\', '\n': '\\n' };

const escaped = (character: string): string => SHORT_ESCAPES[character] ?? unicodeEscape(character);

const quoted = (text: string): string => `'${text.replace(UNSAFE, escaped)}'`;

/** In a literal, a plain `__proto__` key would set the prototype. */
const keyOf = (name: string): string =>
  name === '__proto__' ? `[${quoted(name)}]` : IDENTIFIER.test(name) ? name : quoted(name);

/** No literal holds a raw line end, so indenting changes none. */
export const indented = (lines: readonly string[]): string =>
  lines.join('\n').replace(/^(?=.)/gm, '  ');

const isCutNote = (value: unknown): boolean =>
  typeof value === 'string' && /^\[not recorded: \d+ more (items|fields)\]$/.test(value);

/** Whether the recording lacks this value, or its end, so that no test can know it. */
export const isUnknown = (value: unknown): boolean =>
  typeof value === 'object' && value !== null
    ? Object.values(value).some(isCutNote)
    : typeof value === 'string' && NOT_RECORDED.test(value);

export const holdsUnknown = (value: unknown): boolean => NOT_RECORDED.test(JSON.stringify([value]));

/**
 * A JSON value as JavaScript. Given `standIn`, an unknown part is written as what it makes of that
 * part's path, such as `.user.token`.
 */
export function literal(value: unknown, standIn?: (path: string) => string, path = ''): string {
  if (value instanceof Code) return value.text;
  if (standIn && isUnknown(value)) return standIn(path);
  if (typeof value === 'string') return quoted(value);
  if (Array.isArray(value)) {
    const items = value.map((item, index) => literal(item, standIn, `${path}[${index}]`));
    return enclosed('[', items, ']');
  }
  if (!isRecord(value)) return String(value);
  const fields = Object.entries(value)
    .filter(([, field]) => field !== undefined)
    .map(([name, field]) => {
      const step = IDENTIFIER.test(name) ? `.${name}` : `[${quoted(name)}]`;
      return `${keyOf(name)}: ${literal(field, standIn, path + step)}`;
    });
  return enclosed('{ ', fields, ' }');
}

function enclosed(opening: string, parts: string[], closing: string): string {
  if (parts.length === 0) return opening.trim() + closing.trim();
  const flat = opening + parts.join(', ') + closing;
  if (flat.length <= WIDEST_FLAT && !flat.includes('\n')) return flat;
  return [opening.trim(), indented(parts.map((part) => `${part},`)), closing.trim()].join('\n');
}

/** A call whose last arguments are left out while they are `undefined`. */
export function callCode(
  name: string,
  args: unknown[],
  standIn?: (path: string) => string,
): string {
  const given = args.slice(0, args.findLastIndex((argument) => argument !== undefined) + 1);
  return `${name}(${given.map((argument) => literal(argument, standIn)).join(', ')})`;
}

/** Options, or `undefined` if none is set. */
export const ifAnySet = <T extends object>(options: T): T | undefined =>
  Object.values(options).some((option) => option !== undefined) ? options : undefined;

/** An error code, by its name if it has one. */
export function errorCodeName(code: number = ErrorCode.HandlerError): Code {
  const [name] = Object.entries(ErrorCode).find(([, known]) => known === code) ?? [];
  return new Code(name ? `ErrorCode.${name}` : String(code));
}
