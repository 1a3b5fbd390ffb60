export const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** JSON leaves these values out, and a missing `output` or `value` breaks other gateways. */
export const orNull = (value: unknown): unknown =>
  value === undefined || typeof value === 'function' || typeof value === 'symbol' ? null : value;

/** A frame holds the same keys in memory as on the wire. */
export function withoutUndefined<T extends object>(fields: T): T {
  const present = {} as T;
  for (const key in fields) if (fields[key] !== undefined) present[key] = fields[key];
  return present;
}
