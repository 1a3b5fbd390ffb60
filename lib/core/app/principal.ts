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
}
