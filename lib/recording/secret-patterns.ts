// The runtime puts no secret in a trace. These find the ones that an app's own values hold.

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

export const isSecretField = (name: string, text: string): boolean =>
  SECRET_FIELD.test(name) || (name === 'token' && text.length >= SHORTEST_TOKEN);

export const replaceSecrets = (text: string, note: string): string =>
  SECRETS_IN_TEXT.reduce((rest, secret) => rest.replace(secret, note), text);
