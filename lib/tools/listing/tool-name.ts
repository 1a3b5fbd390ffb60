const LONGEST_NAME = 64;
const HASH_CHARS = 10;

/** A name that every client takes. One that is too long, or is not free, ends in a hash. */
export function toolName(
  wanted: string,
  isFree: (name: string) => boolean,
  hash: () => string,
): string {
  const plain = wanted.replace(/[^\w-]/g, '_');
  if (plain.length <= LONGEST_NAME && isFree(plain)) return plain;
  const suffix = `_${hash().slice(0, HASH_CHARS)}`;
  const name = plain.slice(0, LONGEST_NAME - suffix.length) + suffix;
  if (!isFree(name)) throw new Error(`its tool name ${name} is taken`);
  return name;
}
