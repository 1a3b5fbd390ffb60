import { mkdtempSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import sinon from 'sinon';

const cleanups = [];

/** Runs after the current test, the newest first. */
export function afterTest(cleanup) {
  cleanups.push(cleanup);
}

export function owned(subscription) {
  afterTest(() => subscription.unsubscribe());
  return subscription;
}

/** Fakes the clock that RxJS schedules by, and leaves sockets their real timeouts. */
export function fakeClock() {
  const clock = sinon.useFakeTimers({
    now: Date.now(),
    toFake: ['setInterval', 'clearInterval', 'Date', 'performance'],
    shouldClearNativeTimers: true,
  });
  afterTest(() => clock.restore());
  return clock;
}

export const scratchDir = () => mkdtempSync(join(homedir(), 'dir-'));

export const mochaHooks = {
  async afterEach() {
    while (cleanups.length > 0) await cleanups.pop()();
  },
};
