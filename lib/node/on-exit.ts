import { Subscription } from 'rxjs';

const cleanups = new Set<Subscription>();
const runAll = (): void => cleanups.forEach((cleanup) => cleanup.unsubscribe());

/** Runs `clean` once: on unsubscribe, or when the process exits. All share one listener, so Node sees no leak. */
export function cleanUpOnExit(clean: () => void, onError: (error: unknown) => void): Subscription {
  const cleanup = new Subscription(() => {
    cleanups.delete(cleanup);
    if (cleanups.size === 0) process.off('exit', runAll);
    try {
      clean();
    } catch (error) {
      onError(error);
    }
  });
  if (cleanups.size === 0) process.on('exit', runAll);
  cleanups.add(cleanup);
  return cleanup;
}
