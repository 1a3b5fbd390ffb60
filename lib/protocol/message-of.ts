const LONGEST_JSON = 1000;
/** What an HTTP client's error says of its request may hold a token. */
const NEVER_SHOWN = ['stack', 'headers', 'config', 'request'];

const textIn = (value: unknown): string | undefined =>
  typeof value === 'string' && value ? value : undefined;

function describe(thrown: unknown): string {
  if (typeof thrown !== 'object' || thrown === null) return String(thrown);
  const { message, status, error } = thrown as Record<string, unknown>;
  // HTTP clients keep the server's own words under `error`.
  const inner = textIn((error as { message?: unknown } | null)?.message) ?? textIn(error);
  const outer = textIn(message);
  if (outer)
    return inner && !outer.includes(inner) ? `${outer}: ${inner.slice(0, LONGEST_JSON)}` : outer;
  if (inner) return typeof status === 'number' ? `${inner} (status ${status})` : inner;
  const json = JSON.stringify(thrown, (key, value: unknown) => {
    if (NEVER_SHOWN.includes(key)) return undefined;
    return key && value instanceof Error ? value.message : value;
  });
  // eslint-disable-next-line @typescript-eslint/no-base-to-string -- It may have its own.
  return json === '{}' ? String(thrown) : json.slice(0, LONGEST_JSON);
}

/** The cause of anything that can be thrown, even of an object whose getters throw in turn. */
export function messageOf(thrown: unknown): string {
  try {
    return describe(thrown);
  } catch {
    return 'Unknown error';
  }
}
