import type { Principal } from '../../core/app/principal.js';
import { isJsonLiteral } from '../../schema/non-json.js';

/** The path to the first part that JSON would change or lose, such as a Set, a Date or a getter. */
function pathToNonJson(value: unknown, outer: unknown[] = []): string[] | undefined {
  if (value === undefined || isJsonLiteral(value)) return undefined;
  const prototype: unknown = typeof value === 'object' && Object.getPrototypeOf(value);
  // Compared by its shape, since a test runner's sandbox has an `Object` of its own.
  const isPlain = prototype === null || (prototype && !Object.getPrototypeOf(prototype));
  if (!(isPlain || Array.isArray(value)) || outer.includes(value)) return [];
  for (const [name, part] of Object.entries(value as object)) {
    const path = pathToNonJson(part, [...outer, value]);
    if (path) return [name, ...path];
  }
  return undefined;
}

/** Why a principal would not be the same in a stored task or on another replica, if it would not. */
export function whyNotPortable(principal: Principal | undefined): TypeError | undefined {
  const path = pathToNonJson(principal);
  if (!path) return undefined;
  const part = ['principal', ...path].join('.');
  return new TypeError(
    `${part} is not plain JSON, which tasks and replicas need. Give only plain objects, arrays, texts, numbers and booleans.`,
  );
}
