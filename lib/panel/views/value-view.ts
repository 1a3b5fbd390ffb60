import { h } from '../dom.js';
import { jsonText } from '../wording.js';

/** Longer text is folded, and costs the page no layout until someone opens it. */
const SHOWN_AT_ONCE = { lines: 14, chars: 1200 };

export const foldedText = (label: string, text: string): HTMLElement =>
  h('details', {}, h('summary', {}, label), h('pre', {}, text));

/** Plain JSON, for reading. */
export function valueView(value: unknown): HTMLElement {
  const text = jsonText(value);
  const lines = text.split('\n').length;
  if (lines > SHOWN_AT_ONCE.lines) return foldedText(`${lines} lines`, text);
  return text.length > SHOWN_AT_ONCE.chars
    ? foldedText(`${text.length} characters`, text)
    : h('pre', {}, text);
}
