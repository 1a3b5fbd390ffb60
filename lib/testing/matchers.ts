import { toJsonValue } from '../core/call/json-value.js';
import { DEFAULT_LIMITS } from '../protocol/limits.js';

/** A stand-in for a value: Jest's, Vitest's and Jasmine's kind, or Sinon's. */
type Matcher =
  | { asymmetricMatch(actual: unknown): boolean; toAsymmetricMatcher?(): string }
  | { test(actual: unknown): boolean; message: string; or: unknown };

export function isMatcher(value: unknown): value is Matcher {
  const { asymmetricMatch, test, or } = Object(value) as Record<string, unknown>;
  return (
    typeof asymmetricMatch === 'function' ||
    (typeof test === 'function' && typeof or === 'function')
  );
}

export const satisfies = (actual: unknown, matcher: Matcher): boolean =>
  'asymmetricMatch' in matcher ? matcher.asymmetricMatch(actual) : matcher.test(actual);

/** A replacer for `JSON.stringify`. */
export function showingMatchers(_: string, value: unknown): unknown {
  if (!isMatcher(value)) return value;
  return `<${'message' in value ? value.message : (value.toAsymmetricMatcher?.() ?? 'a matcher')}>`;
}

/** The key under which a matcher's index passes through JSON. */
const MATCHER = '\0matcher';

/** An expected frame as the app would send it, except that its matchers stay. */
export function asExpected<T>(frame: T): T {
  const matchers: Matcher[] = [];
  const text = JSON.stringify(frame, (_, value: unknown) => {
    if (isMatcher(value)) return { [MATCHER]: matchers.push(value) - 1 };
    const isCollection = value instanceof Map || value instanceof Set || value instanceof Error;
    return isCollection ? toJsonValue(value, 'the frame', DEFAULT_LIMITS.nesting) : value;
  });
  return JSON.parse(text, (_, value: unknown) => {
    const index = (value as { [MATCHER]?: number } | null)?.[MATCHER];
    return index === undefined ? value : matchers[index];
  }) as T;
}
