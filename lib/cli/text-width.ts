import truncatedWidth from 'fast-string-truncated-width';
import { printable } from './terminal.js';

/** Accents take no room, but endless ones would flood a terminal. */
const MOST_CHARS_PER_COLUMN = 8;

/** In the terminal's columns. Colours take none, and a Chinese character takes two. */
export const widthOf = (text: string): number => truncatedWidth(text).width;

/** Any text, made safe to print and cut to a width. */
export function fitted(text: string, width: number): string {
  if (width < 1) return '';
  const start = printable(text.slice(0, MOST_CHARS_PER_COLUMN * width));
  if (widthOf(start) <= width) return start;
  // The library's own cut is too long where Cyrillic or the like comes before a space.
  const characters = [...start];
  const cutAt = (length: number): string => `${characters.slice(0, length).join('')}…`;
  let [fits, tooLong] = [0, characters.length];
  while (tooLong - fits > 1) {
    const length = (fits + tooLong) >> 1;
    if (widthOf(cutAt(length)) <= width) fits = length;
    else tooLong = length;
  }
  return cutAt(fits);
}

export const padded = (text: string, width: number): string =>
  text + ' '.repeat(Math.max(0, width - widthOf(text)));
