import { ensure, MissingScopes } from '../../protocol/errors.js';
import { ensureOptionalFunctions } from './definition.js';

/**
 * Who is calling, as `authenticate` gave it. Augment it with fields of your own:
 *
 * ```ts
 * declare module 'tesseron-rx' {
 *   interface Principal { tenant?: string }
 * }
 * ```
 */
export interface Principal {
  readonly id: string;
  readonly scopes?: readonly string[];
}

/** What every kind of definition takes. */
export interface Restricted {
  /** If it is false or throws, or there is no principal, the definition is not listed or found. */
  readonly allow?: (principal: Principal) => boolean;
  /** The principal must have all of these, or is refused with -32009. The definition stays listed. */
  readonly scopes?: readonly string[];
}

/** OAuth's rule, which also keeps a scope from breaking out of the header that names it. */
export const areScopes = (scopes: unknown): boolean =>
  Array.isArray(scopes) &&
  scopes.every((scope) => typeof scope === 'string' && /^[!#-[\]-~]+$/.test(scope));

export function ensureRestriction(label: string, { allow, scopes = [] }: Restricted): void {
  ensureOptionalFunctions(label, { allow });
  ensure(areScopes(scopes), label, 'scopes must be a list of names without spaces or quotes');
}

export function refusalOf(
  { name, scopes }: Restricted & { readonly name: string },
  principal: Principal | undefined,
): MissingScopes | undefined {
  if (!scopes) return undefined;
  // If the scopes came as one text, `includes` would find `read` in `unread`.
  const granted: unknown[] = Array.isArray(principal?.scopes) ? principal.scopes : [];
  const hasAll = scopes.every((scope) => granted.includes(scope));
  return hasAll ? undefined : new MissingScopes(name, scopes);
}
