import {
  defer,
  filter,
  finalize,
  merge,
  of,
  Subject,
  switchMap,
  take,
  timer,
  type MonoTypeOperatorFunction,
} from 'rxjs';
import { ErrorCode, TesseronError } from '../../protocol/errors.js';
import { PerPrincipal } from './per-principal.js';

const USUAL_DEPTH = 3;
/** A modern client's cancel cannot be heard, so what looks nested there may only be abandoned. */
const MODERN_DEPTH = 10;
const PATIENCE_MS = 5000;

/**
 * Stops a model and an app from calling each other without end. MCP does not say which request a
 * call serves, so a call counts as nested in the principal's requests that were open when it began
 * and still are. Calls that merely overlap look the same, until one of those requests ends.
 */
export class SamplingDepth {
  /** For each open request: how many had been made when its call began. */
  readonly #open = new PerPrincipal<number, number>();
  readonly #ended$ = new Subject<string>();
  #requests = 0;

  /** Call it as a call begins, and pipe that call's sampling requests through the result. */
  begin<T>(owner: string, isModern: boolean): MonoTypeOperatorFunction<T> {
    const earlier = this.#requests;
    const isShallow = (): boolean => this.#depth(owner, earlier) <= USUAL_DEPTH;
    return (request$) => {
      const shallow$ = merge(of(owner), this.#ended$).pipe(
        filter((whose) => whose === owner && isShallow()),
      );
      const counted$ = defer(() => {
        const order = this.#admit(owner, earlier, isModern ? MODERN_DEPTH : USUAL_DEPTH);
        return request$.pipe(finalize(() => this.#end(owner, order)));
      });
      return merge(shallow$, timer(PATIENCE_MS)).pipe(
        take(1),
        switchMap(() => counted$),
      );
    };
  }

  #admit(owner: string, earlier: number, max: number): number {
    const depth = this.#depth(owner, earlier);
    if (depth > max)
      throw new TesseronError(
        ErrorCode.SamplingDepthExceeded,
        `Sampling is nested more than ${max} deep`,
        { depth, max },
      );
    this.#open.set(owner, this.#requests, earlier);
    return this.#requests++;
  }

  #end(owner: string, order: number): void {
    this.#open.delete(owner, order);
    this.#ended$.next(owner);
  }

  /**
   * How deep a new request would be nested: one more than the longest chain of open requests that
   * led to its call.
   */
  #depth(owner: string, earlier: number): number {
    let latest = -1;
    for (const [order, began] of this.#open.of(owner))
      if (order < earlier) latest = Math.max(latest, began);
    return latest < 0 ? 1 : 1 + this.#depth(owner, latest);
  }
}
