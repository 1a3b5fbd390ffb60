import { inCurrentAsyncContext } from './async-context.js';

type Work = () => void;

/** Stops re-entry: what arrives while a task runs waits until that task is done. */
export interface DrainQueue {
  /** Runs the task after the one that is running, if any. */
  readonly enqueue: (task: Work) => void;
  /** Runs the task now, and holds back whatever is enqueued meanwhile. */
  readonly atomically: (task: Work) => void;
}

export function drainQueue(): DrainQueue {
  const waiting: Work[] = [];
  let busy = false;
  function atomically(task: Work): void {
    if (busy) return task();
    busy = true;
    try {
      task();
      while (waiting.length > 0) for (const next of waiting.splice(0)) next();
    } finally {
      busy = false;
    }
  }
  return {
    atomically,
    enqueue: (task) => (busy ? waiting.push(inCurrentAsyncContext(task)) : atomically(task)),
  };
}
