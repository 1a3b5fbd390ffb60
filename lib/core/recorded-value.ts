import { messageOf } from '../protocol/errors.js';

/** Stands in a recording for what it does not hold. */
export const notRecorded = (what: string): string => `[not recorded: ${what}]`;

/** Finds such a note in a text. */
export const NOT_RECORDED = /\[not recorded: [^\]]*\]/;

const SECRET = notRecorded('a secret');
const DEEPEST = 500;

const SECRET_FIELD =
  /^((proxy-)?authorization|claim[_-]?code|(resume|bearer|access|refresh|auth)[_-]?token)$/i;
/** A shorter `token` is more likely a word or a symbol. */
const SHORTEST_TOKEN = 12;
const SECRETS_IN_TEXT = [
  /(?<=authorization\W{1,8}bearer )[\w.~+/=-]+/gi,
  // One short word after it is prose, as in "the bearer of bad news".
  /(?<=\bbearer )(?![a-z]{1,15}\.?(?![\w.~+/=-]))[\w.~+/=-]+/gi,
  /(?<=(?:claim_?code|(?:resume|access)_?token)\\?"?[:=] ?\\?"?)[\w.~+/=-]+/gi,
  // A JSON Web Token.
  /(?<![\w-])eyJ[\w-]+\.[\w-]+\.[\w-]*/g,
];

const isSecretField = (name: string, text: string): boolean =>
  SECRET_FIELD.test(name) || (name === 'token' && text.length >= SHORTEST_TOKEN);

const withoutSecrets = (text: string): string =>
  SECRETS_IN_TEXT.reduce((rest, secret) => rest.replace(secret, SECRET), text);

/** A copy as plain JSON, with a note in place of each secret and of what JSON cannot carry. */
export function recordedValue(value: unknown): unknown {
  const ancestors = new Set<object>();

  function copyField(owner: object, name: string): unknown {
    try {
      const field = (owner as Record<string, unknown>)[name];
      return typeof field === 'string' && isSecretField(name, field) ? SECRET : copy(field);
    } catch (error) {
      return notRecorded(`reading it threw ${withoutSecrets(messageOf(error))}`);
    }
  }

  function copy(original: unknown): unknown {
    if (ArrayBuffer.isView(original) || original instanceof ArrayBuffer)
      return notRecorded(`${original.byteLength} bytes`);
    const toJSON = (original as { toJSON?: unknown } | null | undefined)?.toJSON;
    const json: unknown = typeof toJSON === 'function' ? toJSON.call(original) : original;
    switch (typeof json) {
      case 'string':
        return withoutSecrets(json);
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

  function copyObject(object: object): unknown {
    if (ancestors.has(object)) return notRecorded('a cycle');
    if (ancestors.size >= DEEPEST) return notRecorded('nested too deep');
    if (object instanceof Error) return copy({ name: object.name, message: object.message });
    if (Array.isArray(object) || !(Symbol.iterator in object || 'then' in object))
      return copyFields(object);
    const kind = Object.prototype.toString.call(object).slice('[object '.length, -1);
    return kind === 'Object' ? copyFields(object) : notRecorded(`a ${kind}`);
  }

  function copyFields(object: object): unknown {
    ancestors.add(object);
    try {
      if (Array.isArray(object))
        return Array.from(object.keys(), (index) => copyField(object, String(index)) ?? null);
      return Object.fromEntries(
        Object.keys(object)
          .map((name) => [withoutSecrets(name), copyField(object, name)] as const)
          .filter(([, field]) => field !== undefined),
      );
    } finally {
      ancestors.delete(object);
    }
  }

  return copyField({ value }, 'value');
}
