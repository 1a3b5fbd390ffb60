export const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** For JSON that nothing has checked: what is no object reads as an empty one. */
export const recordOf = (value: unknown): Record<string, unknown> => (isRecord(value) ? value : {});

export const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

/** JSON leaves these values out, and a missing `output` or `value` breaks other gateways. */
export const orNull = (value: unknown): unknown =>
  value === undefined || typeof value === 'function' || typeof value === 'symbol' ? null : value;

/** A frame holds the same keys in memory as on the wire. */
export function withoutUndefined<T extends object>(fields: T): T {
  const present = {} as T;
  for (const key in fields) if (fields[key] !== undefined) present[key] = fields[key];
  return present;
}

/** What `JSON.stringify` would write in this value's place. */
export function jsonOf(value: unknown): unknown {
  const toJSON = (value as { toJSON?: unknown } | null | undefined)?.toJSON;
  return typeof toJSON === 'function' ? toJSON.call(value) : value;
}

/** The same text for two values that differ only in the order of their keys. */
export const canonicalJson = (value: unknown): string =>
  JSON.stringify(value, (_, part: unknown) =>
    isRecord(part)
      ? Object.fromEntries(Object.entries(part).sort(([left], [right]) => (left < right ? -1 : 1)))
      : part,
  );

/** Such as `Map`. `instanceof` fails on a value from a frame or from a test's sandbox. */
export const tagOf = (value: unknown): string => Object.prototype.toString.call(value).slice(8, -1);
