import { Subscription } from 'rxjs';
import type { OnError } from '../../protocol/errors.js';
import { attempt } from '../../util/operators/contain.js';

const cleanups = new Set<Subscription>();
const runAll = (): void => cleanups.forEach((cleanup) => cleanup.unsubscribe());

/**
 * Runs `clean` once: on unsubscribe, or when the process exits. All share one listener, so Node
 * sees no leak.
 */
export function cleanUpOnExit(clean: () => void, onError: OnError): Subscription {
  const cleanup = new Subscription(() => {
    cleanups.delete(cleanup);
    if (cleanups.size === 0) process.off('exit', runAll);
    attempt(clean, onError);
  });
  if (cleanups.size === 0) process.on('exit', runAll);
  cleanups.add(cleanup);
  return cleanup;
}
