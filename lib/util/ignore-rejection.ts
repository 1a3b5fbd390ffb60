import { noop } from 'rxjs';

/** Passes a value on. If it is a Promise that rejects with nobody waiting, that no longer ends the process. */
export function ignoreRejection<T>(value: T): T {
  if (value instanceof Promise) value.catch(noop);
  return value;
}
