/**
 * Ties work that has to wait to the `AsyncLocalStorage` stores of whoever queued it. Otherwise it
 * would run in those of whoever made room for it. A bundler sees no import here.
 */
export function inCurrentAsyncContext(task: () => void): () => void {
  const hooks = globalThis.process?.getBuiltinModule?.('node:async_hooks');
  if (!hooks) return task;
  const context = new hooks.AsyncResource('tesseron-rx');
  return () => context.runInAsyncScope(task);
}
