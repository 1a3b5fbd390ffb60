import { mkdtempSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';

const cleanups = [];

/** Runs after the current test, the newest first. */
export function afterTest(cleanup) {
  cleanups.push(cleanup);
}

export function owned(subscription) {
  afterTest(() => subscription.unsubscribe());
  return subscription;
}

export const scratchDir = () => mkdtempSync(join(homedir(), 'dir-'));

export const mochaHooks = {
  async afterEach() {
    while (cleanups.length > 0) await cleanups.pop()();
  },
};
