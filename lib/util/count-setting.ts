/** Digits, which may be set off in threes: `100000`, `100,000` or `100_000`. */
const WHOLE_NUMBER = /^(\d+|\d{1,3}([,_ ]\d{3})+)$/;

/** Reads a whole number from the environment. It throws if the setting is anything else. */
export function countSetting(
  env: Readonly<Record<string, string | undefined>>,
  name: string,
  unit: string,
  least: number,
): number | undefined {
  const typed = env[name]?.trim();
  if (!typed) return undefined;
  const value = Number(typed.replace(/\D/g, ''));
  if (WHOLE_NUMBER.test(typed) && value >= least) return value;
  throw new Error(`${name} must be a whole number of ${unit}, ${least} or more, not "${typed}"`);
}
