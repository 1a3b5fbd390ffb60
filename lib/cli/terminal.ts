import picocolors from 'picocolors';
import { TesseronError } from '../protocol/errors.js';
import { messageOf } from '../protocol/message-of.js';

const colorsFor = (stream: NodeJS.WriteStream): typeof picocolors =>
  picocolors.createColors(
    stream.isTTY === true && !process.env.NO_COLOR && process.env.TERM !== 'dumb',
  ) as typeof picocolors;

export const outColors = colorsFor(process.stdout);
export const errColors = colorsFor(process.stderr);

/** Control characters, and those that reorder or break a line. */
const UNSAFE = /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu;

export const unicodeEscape = (character: string): string =>
  `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** An app's text, safe to print: whatever could drive the terminal is shown as its JSON escape. */
export const printable = (text: string): string =>
  text.replace(UNSAFE, (character) => (character === '\n' ? '\\n' : unicodeEscape(character)));

/** Still JSON of the same value. `JSON.stringify` alone lets some control characters through. */
export const printableJson = (value: unknown, indent?: number): string =>
  JSON.stringify(value, null, indent).split('\n').map(printable).join('\n');

/** A line of the command's result, on stdout. */
export const print = (line: string): void => void process.stdout.write(`${line}\n`);

/** A line for the person, on stderr. */
export const tell = (line: string): void => void process.stderr.write(`${line}\n`);

export const warn = (error: unknown): void =>
  tell(`${errColors.yellow('warning')} ${printable(messageOf(error))}`);

export function tellError(error: unknown): void {
  const { code, data } = error instanceof TesseronError ? error : {};
  const label = errColors.red(code === undefined ? 'error' : `error ${code}`);
  tell(`${label} ${printable(messageOf(error))}`);
  if (data !== undefined) tell(errColors.dim(printableJson(data)));
}
