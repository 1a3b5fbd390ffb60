import { isRecord } from '../protocol/json-values.js';
import { parseFrame } from '../rpc/json.js';

// The runtime puts no secret in a trace. These find the ones that an app's own values hold.

/** Up to three of `_`, `-`, `.` and space may stand between the words of a name. */
const words = (...parts: string[]): string => parts.join('[-_. ]{0,3}');

const SECRET_WORD = [
  words('pass', '(?:word|wd|phrase|code)'),
  'secret(?!ar)',
  'cookie',
  'credential',
  'authorization',
  words('(?:api|access|private|secret|signing|encryption|license)', 'key'),
  words('(?:resume|bearer|access|refresh|auth|id|api|session|csrf|xsrf)', 'token'),
  words('claim', 'code'),
  words('session', 'id'),
  words('card', 'number'),
  words('connection', 'string'),
].join('|');

const SECRET_NAME = new RegExp(SECRET_WORD, 'i');
/** These are secrets only as a whole word, since `pin` is also part of `shipping`. */
const SHORT_SECRET_NAME = /(^|[^a-z])(pwd|pin|otp|cvv|cvc|jwt)([^a-z]|$)|(^|[^a-z])(pass|auth|pw)$/;
/** The token of a next page opens nothing, and a test needs it. */
const TOKEN_NAME = /(?<!(page|next|continuation)[-_. ]?)tokens?$/i;
/** A shorter `token` is more likely a word or a symbol. */
const SHORTEST_TOKEN = 12;

const FIELD_TYPES: unknown[] = ['string', 'number', 'integer'];

const GAP = String.raw`(?:[ +]|%20){1,8}`;
const TOKEN = String.raw`[\w.~+/=|%:-]+`;
/** `=`, or `:` as in a header or in JSON, plain or percent-encoded. */
const IS = String.raw`(?:\\?["']|%22)? ?(?:[:=]|%3[ad]) ?`;
const NAMED = String.raw`(?:${SECRET_WORD}|\bpwd|(?<![a-z_-])token(?==|%3d))s?${IS}`;

const SECRETS_IN_TEXT = [
  String.raw`(?<=authorization\W{1,8}(?:bearer|basic|token)${GAP})${TOKEN}`,
  // One short word after it is prose, as in "the bearer of bad news".
  String.raw`(?<=(?:\b|%[\da-f]{2})bearer${GAP})(?![a-z]{1,15}[.:]?(?![\w.~+/=|%:-]))${TOKEN}`,
  String.raw`(?<=cookie: )[^\r\n]+`,
  String.raw`(?<=${NAMED}")(?:\\.|[^"\\])+`,
  String.raw`(?<=${NAMED}')[^']+`,
  String.raw`(?<=${NAMED}(?:\\"|%22)?)(?!bearer\b|basic\b|\[not recorded)[^\s"'\\&,;]+`,
  // The password in a URL.
  String.raw`(?<=://[^\s/:@]{0,256}:)[^\s/@]{1,256}(?=@)`,
].map((pattern) => new RegExp(pattern, 'gi'));

/** It takes any such run, so that a text full of near misses costs no more than its length. */
const MAYBE_JWT = /eyJ[\w-]*(?:(?:\.|%2[eE])[\w-]*){0,4}/g;

const isSecretName = (name: string): boolean =>
  SECRET_NAME.test(name) ||
  SHORT_SECRET_NAME.test(name.replace(/([a-z])([A-Z])/g, '$1_$2').toLowerCase());

const isLongEnough = (token: unknown): boolean =>
  typeof token === 'string' && token.length >= SHORTEST_TOKEN;

const isFieldSchema = (object: Record<string, unknown>): boolean =>
  FIELD_TYPES.includes(object.type) && !['default', 'const', 'value'].some((key) => key in object);

/** A yes or no, as in `hasPassword`, gives nothing away. Nor does the schema of a form's field. */
export function isSecretField(name: string, value: unknown): boolean {
  if (value === undefined || value === null || typeof value === 'boolean') return false;
  if (isRecord(value) && isFieldSchema(value)) return false;
  return isSecretName(name) || (TOKEN_NAME.test(name) && [value].flat().some(isLongEnough));
}

/** Headers and form fields are often listed as `[name, value]` or as `{ name, value }`. */
export function nameOfPart(owner: object, key: string): string {
  const { 0: first, name, key: keyField, length } = owner as Record<string, unknown>;
  const label = length === 2 && key === '1' ? first : key === 'value' && (name ?? keyField);
  return typeof label === 'string' && !/\s/.test(label) ? label : key;
}

/** Where the JSON value that starts at `start` ends, or the end of a text that cuts it off. */
function endOfValue(text: string, start: number): number {
  const tokens = /"(?:\\.|[^"\\])*"?|[[\]{}]|[^\s"[\]{},:]+/g;
  tokens.lastIndex = start;
  let depth = 0;
  for (let token; (token = tokens.exec(text)?.[0]);) {
    depth += Number(token === '[' || token === '{') - Number(token === ']' || token === '}');
    if (depth <= 0) return tokens.lastIndex;
  }
  return text.length;
}

/** Applies the rule for fields to the JSON inside a text, such as the input that a confirmation shows. */
function replaceJsonFields(text: string, note: string): string {
  const fields =
    /(?:"(?:name|key)": ?"([^"\s]{1,100})",\s*"value"|"([^"\n]{1,100})"): ?(?=[-\d"[{])/g;
  let [replaced, copiedTo] = ['', 0];
  for (let field; (field = fields.exec(text));) {
    const name = field[1] ?? field[2]!;
    if (!isSecretName(name) && !TOKEN_NAME.test(name)) continue;
    const [start, end] = [fields.lastIndex, endOfValue(text, fields.lastIndex)];
    const json = text.slice(start, end);
    fields.lastIndex = end;
    if (!isSecretField(name, parseFrame(json) ?? json)) continue;
    replaced += `${text.slice(copiedTo, start)}"${note}"`;
    copiedTo = end;
  }
  return replaced + text.slice(copiedTo);
}

export const replaceSecrets = (text: string, note: string): string =>
  SECRETS_IN_TEXT.reduce(
    (rest, secret) => rest.replace(secret, note),
    replaceJsonFields(text, note),
  ).replace(MAYBE_JWT, (run) => (run.split(/\.|%2e/i).length >= 3 ? note : run));
