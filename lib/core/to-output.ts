import { filter, map, pipe, type OperatorFunction } from 'rxjs';
import type { CallEvent } from './events.js';

/** From a call's events to its one output, or to its `TesseronError`. */
export function toOutput(): OperatorFunction<CallEvent, unknown> {
  return pipe(
    filter((event: CallEvent) => event.type === 'settled'),
    map((settled) => {
      if (settled.outcome === 'succeeded') return settled.output;
      throw settled.error;
    }),
  );
}
