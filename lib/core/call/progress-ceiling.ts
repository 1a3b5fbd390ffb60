import { map, pipe, scan, type MonoTypeOperatorFunction } from 'rxjs';
import type { ProgressUpdate } from '../../protocol/host-shapes.js';

/**
 * Makes each `percent` an integer from 0 to 100, and raises it to the highest so far: 10, 55, 30 becomes 10, 55, 55.
 * An update with no percent, or with `NaN`, passes without one. Each subscription has its own ceiling.
 *
 * ```ts
 * updates$.pipe(progressCeiling()).subscribe(({ percent }) => draw(percent));
 * ```
 */
export function progressCeiling(highestSoFar = 0): MonoTypeOperatorFunction<ProgressUpdate> {
  return pipe(
    scan<ProgressUpdate, { ceiling: number; update: ProgressUpdate }>(
      ({ ceiling }, { message, percent, data }) => {
        const update: ProgressUpdate = {};
        if (message !== undefined) update.message = message;
        if (typeof percent === 'number' && !Number.isNaN(percent)) {
          update.percent = Math.max(ceiling, Math.min(100, Math.floor(percent)));
        }
        if (data !== undefined) update.data = data;
        return { ceiling: update.percent ?? ceiling, update };
      },
      { ceiling: highestSoFar, update: {} },
    ),
    map(({ update }) => update),
  );
}
