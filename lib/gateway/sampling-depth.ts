import { defer, finalize, type MonoTypeOperatorFunction } from 'rxjs';
import { ErrorCode, TesseronError } from '../protocol/errors.js';

const MAX_DEPTH = 3;

/** Stops a model and an app from calling each other without end. */
export class SamplingDepth {
  readonly #open = new Set<{ order: number; depth: number }>();
  #requests = 0;

  /**
   * Call it as an invocation begins, and pipe that invocation's sampling requests through the result. Each is one
   * deeper than the deepest request that was open at the beginning and still is, so parallel requests do not nest.
   */
  begin<T>(): MonoTypeOperatorFunction<T> {
    const earlier = this.#requests;
    return (request$) =>
      defer(() => {
        const depth =
          1 +
          [...this.#open].reduce(
            (deepest, open) => (open.order < earlier ? Math.max(deepest, open.depth) : deepest),
            0,
          );
        if (depth > MAX_DEPTH)
          throw new TesseronError(
            ErrorCode.SamplingDepthExceeded,
            `Sampling is nested more than ${MAX_DEPTH} deep`,
            {
              depth,
              max: MAX_DEPTH,
            },
          );
        const request = { order: this.#requests++, depth };
        this.#open.add(request);
        return request$.pipe(finalize(() => this.#open.delete(request)));
      });
  }
}
