const LONGEST_JSON = 1000;
/** What an HTTP client's error says of its request may hold a token. */
const NEVER_SHOWN = ['stack', 'headers', 'config', 'request'];

const textIn = (value: unknown): string | undefined =>
  typeof value === 'string' && value ? value : undefined;

/** An object's fields as JSON, with each object once, or undefined if it has none. */
function fieldsOf(object: unknown): string | undefined {
  if (typeof object !== 'object' || object === null) return undefined;
  const seen = new Set<unknown>();
  const json = JSON.stringify(object, (key, value: unknown) => {
    if (NEVER_SHOWN.includes(key) || seen.has(value)) return undefined;
    if (typeof value === 'object' && value !== null) seen.add(value);
    if (typeof value === 'bigint') return String(value);
    return key && value instanceof Error ? value.message : value;
  });
  return json === '{}' ? undefined : json.slice(0, LONGEST_JSON);
}

function describe(thrown: unknown): string {
  if (typeof thrown !== 'object' || thrown === null) return String(thrown);
  const { message, status, statusText, error, errors } = thrown as Record<string, unknown>;
  const hasStatus = typeof status === 'number';
  const withStatus = (text: string): string => (hasStatus ? `${text} (status ${status})` : text);
  // HTTP clients keep the server's own words under `error`.
  const inner = textIn((error as { message?: unknown } | null)?.message) ?? textIn(error);
  const outer = textIn(message);
  if (outer) {
    const detail = inner ?? (hasStatus ? fieldsOf(error) : undefined);
    return detail && !outer.includes(detail) ? `${outer}: ${detail.slice(0, LONGEST_JSON)}` : outer;
  }
  if (inner) return withStatus(inner);
  // Node fails a connection to several addresses with an AggregateError that has no message.
  if (thrown instanceof Error && Array.isArray(errors) && errors.length > 0)
    return errors.map(describe).join('; ').slice(0, LONGEST_JSON);
  // A `Response` has no fields, and anything else may have a `toString` of its own.
  // eslint-disable-next-line @typescript-eslint/no-base-to-string
  return fieldsOf(thrown) ?? withStatus(textIn(statusText) ?? String(thrown));
}

/** The cause of anything that can be thrown, even of an object whose getters throw in turn. */
export function messageOf(thrown: unknown): string {
  try {
    return describe(thrown);
  } catch {
    return 'Unknown error';
  }
}
