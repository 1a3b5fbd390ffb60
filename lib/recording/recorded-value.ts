import { jsonOf, tagOf } from '../protocol/json-values.js';
import { isSecretField, nameOfPart, replaceSecrets } from './secret-patterns.js';

/** Stands in a recording for what it does not hold. */
export const notRecorded = (what: string): string => `[not recorded: ${what}]`;

/** Finds such a note in a text. */
export const NOT_RECORDED = /\[not recorded: [^\]]*\]/;

const SECRET = notRecorded('a secret');
const DEEPEST = 500;
const MORE_FIELDS = '…';
const SHORTEST_CUT = 100;
const CHARS_PER_FIELD = 4;
/** Objects that all point at each other have countless paths, which must use the room up soon. */
const CHARS_PER_CYCLE = 2000;

const withoutSecrets = (text: string): string => replaceSecrets(text, SECRET);

const isEmpty = (object: object): boolean => Object.keys(object).length === 0;

/**
 * A copy of one field as plain JSON, with a note in place of each secret, of what JSON cannot
 * carry, and of what comes after about `maxChars` characters.
 */
export function recordedField(owner: object, name: string, maxChars: number): unknown {
  const ancestors = new Set<object>();
  let charsLeft = maxChars;

  function copyField(owner: object, name: string): unknown {
    charsLeft -= name.length + CHARS_PER_FIELD;
    try {
      const field = (owner as Record<string, unknown>)[name];
      return isSecretField(nameOfPart(owner, name), field) ? SECRET : copy(field);
    } catch {
      return notRecorded('reading it threw');
    }
  }

  function copy(original: unknown): unknown {
    const json = jsonOf(original);
    switch (typeof json) {
      case 'string':
        return copyText(json);
      case 'number':
        return Number.isFinite(json) ? json : notRecorded(String(json));
      case 'bigint':
        return notRecorded(`the BigInt ${json}`);
      case 'function':
      case 'symbol':
        return notRecorded(`a ${typeof json}`);
      case 'object':
        return json && copyObject(json);
      default:
        return json;
    }
  }

  function copyText(text: string): string {
    const kept = text.slice(0, Math.max(charsLeft, SHORTEST_CUT));
    const cut = text.length - kept.length;
    charsLeft -= kept.length;
    return withoutSecrets(kept) + (cut > 0 ? notRecorded(`${cut} more characters`) : '');
  }

  function copyObject(object: object): unknown {
    if (ancestors.has(object)) {
      charsLeft -= CHARS_PER_CYCLE;
      return notRecorded('a cycle');
    }
    if (ancestors.size >= DEEPEST) return notRecorded('nested too deep');
    if (object instanceof Error) return copy({ name: object.name, message: object.message });
    const kind = tagOf(object);
    // A Map, a Promise or bytes keep their content out of their fields.
    if (kind !== 'Object' && kind !== 'Array' && (ArrayBuffer.isView(object) || isEmpty(object)))
      return notRecorded(`a value of type ${kind}`);
    ancestors.add(object);
    try {
      return Array.isArray(object) ? copyItems(object) : copyFields(object);
    } finally {
      ancestors.delete(object);
    }
  }

  function copyItems(items: unknown[]): unknown[] {
    const copies: unknown[] = [];
    while (copies.length < items.length && charsLeft > 0)
      copies.push(copyField(items, String(copies.length)) ?? null);
    const cut = items.length - copies.length;
    return cut > 0 ? [...copies, notRecorded(`${cut} more items`)] : copies;
  }

  function copyFields(object: object): object {
    const names = Object.keys(object);
    const copies: [string, unknown][] = [];
    for (const name of names)
      if (charsLeft > 0) copies.push([withoutSecrets(name), copyField(object, name)]);
    const cut = names.length - copies.length;
    if (cut > 0) copies.push([MORE_FIELDS, notRecorded(`${cut} more fields`)]);
    return Object.fromEntries(copies.filter(([, field]) => field !== undefined));
  }

  return copyField(owner, name);
}
