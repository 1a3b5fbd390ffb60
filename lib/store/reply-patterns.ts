import { ensure } from '../protocol/errors.js';

/** A predicate, or anything with a string `type`, such as an action creator. */
type Pattern<A> = { readonly type: string } | ((action: A) => boolean);

/** Picks out some of a store's actions. */
export type ReplyPattern<A> = Pattern<A> | readonly Pattern<A>[];

type OfType<A, Type> = [Extract<A, { type: Type }>] extends [never]
  ? A
  : Extract<A, { type: Type }>;

/** The actions among `A` that a pattern picks. */
export type Reply<A, P> = P extends readonly (infer Each)[]
  ? Reply<A, Each>
  : P extends { readonly type: infer Type }
    ? P extends (...args: never[]) => infer Created
      ? Created
      : OfType<A, Type>
    : P extends ((action: A) => action is infer Narrowed extends A)
      ? Narrowed
      : A;

export interface ReplyTest<A> {
  readonly accepts: (action: A) => boolean;
  /** The type of each pattern. A predicate has none. */
  readonly types: readonly (string | undefined)[];
}

const fieldOf = (value: unknown, name: string): unknown =>
  (value as Record<string, unknown> | null | undefined)?.[name];

export function typeOf(value: unknown): string | undefined {
  const type = fieldOf(value, 'type');
  return typeof type === 'string' ? type : undefined;
}

export function replyTest<A>(option: string, pattern: ReplyPattern<A>): ReplyTest<A> {
  const patterns = ([] as Pattern<A>[]).concat(pattern);
  const tests = patterns.map((each) => {
    // The type goes first, since an action creator is callable too.
    const type = typeOf(each);
    if (type !== undefined) return (action: A) => typeOf(action) === type;
    ensure(
      typeof each === 'function',
      'awaitDispatch',
      `${option} must be an action creator, a { type }, a predicate, or a list of those`,
    );
    return each;
  });
  return { accepts: (action) => tests.some((test) => test(action)), types: patterns.map(typeOf) };
}

/** The error that a failure action carries, in any of the places where stores put one. */
export function errorIn(failure: unknown): unknown {
  const { error, payload, message, reason } = failure as Record<string, unknown>;
  for (const cause of [error, fieldOf(payload, 'error'), payload, message, reason]) {
    if (cause && typeof cause === 'string') return new Error(cause, { cause: failure });
    if (fieldOf(cause, 'message')) return cause;
  }
  return new Error(typeOf(failure), { cause: failure });
}
