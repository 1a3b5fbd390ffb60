import { isRecord } from '../protocol/json-values.js';

/** A model's API refuses half an emoji, and with it every later turn of the conversation. */
export const wellFormed = (text: string): string => text.replace(/\p{Surrogate}/gu, '\uFFFD');

/** A copy of plain JSON, with its keys made well formed and each string replaced. */
export function mapStrings(json: unknown, replace: (text: string) => string): unknown {
  if (typeof json === 'string') return replace(json);
  if (Array.isArray(json)) return json.map((item) => mapStrings(item, replace));
  if (!isRecord(json)) return json;
  return Object.fromEntries(
    Object.entries(json).map(([key, value]) => [wellFormed(key), mapStrings(value, replace)]),
  );
}

export const wellFormedJson = <T>(json: T): T => mapStrings(json, wellFormed) as T;

/** A value of the app's as plain JSON, which may be kept, and has no lone surrogate. */
export const wellFormedCopy = <T>(value: T): T =>
  wellFormedJson(JSON.parse(JSON.stringify(value)) as T);

/** The start of a text, never ending inside an emoji. */
export function clip(text: string, maxChars: number): string {
  const splitsPair = (text.codePointAt(maxChars - 1) ?? 0) > 0xffff;
  return text.slice(0, splitsPair ? maxChars - 1 : maxChars);
}

/** A model's API refuses a blank text too, so that is shown in quotes. */
export const visibleText = (text: string): string =>
  /\S/.test(text) ? wellFormed(text) : JSON.stringify(text);
