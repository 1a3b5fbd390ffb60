/** Keeps a synchronous peer from re-entering: what arrives while a task runs waits until that task is done. */
export class DrainQueue {
  #waiting: (() => void)[] = [];
  #busy = false;

  /** Runs the task after the one that is running, if any. */
  enqueue(task: () => void): void {
    if (this.#busy) this.#waiting.push(task);
    else this.atomically(task);
  }

  /** Runs the task now, and holds back whatever is enqueued meanwhile. */
  atomically(task: () => void): void {
    if (this.#busy) return task();
    this.#busy = true;
    try {
      task();
      while (this.#waiting.length > 0) {
        const batch = this.#waiting;
        this.#waiting = [];
        for (const waiting of batch) waiting();
      }
    } finally {
      this.#busy = false;
    }
  }
}
