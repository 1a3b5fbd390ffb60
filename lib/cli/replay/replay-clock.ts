import { createHook } from 'node:async_hooks';
import { setImmediate, setTimeout } from 'node:timers/promises';
import { asyncScheduler, Subscription, VirtualTimeScheduler } from 'rxjs';

/** What an app starts that virtual time cannot hurry. */
const REAL_WORK = /^(PROMISE|Microtask|Immediate|Timeout)$/;
const REAL_TIME = {
  now: asyncScheduler.now,
  schedule: asyncScheduler.schedule.bind(asyncScheduler),
};
const GRACE_MS = 2000;
const PATIENCE_MS = 10_000;
const VIRTUAL_HORIZON_MS = 3_600_000;
const SHORTEST_DELAY_TO_DATE_MS = Date.UTC(2000, 0);

/**
 * The time of one scenario, which RxJS schedules by until it is unsubscribed. It is virtual until
 * the app starts real work, and then keeps pace with real time. A TestScheduler cannot go on in
 * that way, so with one a call that has a Promise would have to run twice.
 *
 * As under a TestScheduler, the agent moves first in each millisecond, and then timers fire.
 */
export class ReplayClock extends Subscription {
  /** Whether all so far would work under marbles. */
  isVirtual = true;
  readonly #scheduler = new VirtualTimeScheduler();
  #ms = 0;
  #haveTimersFired = false;
  #isAppRunning = false;
  #pacedMs = -Infinity;
  /** When millisecond 0 would have been, at the present pace. */
  #realStart = 0;

  constructor() {
    super();
    const hook = createHook({
      init: (_, type) => {
        if (this.#isAppRunning && REAL_WORK.test(type)) this.isVirtual = false;
      },
    }).enable();
    const scheduler = this.#scheduler;
    const schedule: typeof scheduler.schedule = (work, delayMs = 0, state) =>
      scheduler.schedule(work, this.#fromNow(delayMs), state);
    Object.assign(asyncScheduler, { now: () => scheduler.now(), schedule });
    this.add(() => {
      Object.assign(asyncScheduler, REAL_TIME);
      hook.disable();
    });
  }

  get ms(): number {
    return this.#ms;
  }

  /** The time of something that the app does now. */
  stamp(): number {
    const ms = this.#scheduler.now();
    if (!this.#isAppRunning || !Number.isInteger(ms)) this.isVirtual = false;
    return ms;
  }

  /** Runs something that may run the app's code. */
  run(work: () => void): void {
    this.#isAppRunning = true;
    try {
      work();
    } finally {
      this.#isAppRunning = false;
    }
  }

  /** Goes on to the agent's next turn that is `ms` or more away. */
  async wait(ms: number): Promise<void> {
    const due = this.#ms + ms;
    while (this.#ms < due || this.#haveTimersFired) {
      this.#advance();
      if (!this.isVirtual) await this.#keepPace();
    }
  }

  /** Goes on until the condition holds, which it should in about `usualMs`, or else gives up. */
  async until(condition: () => boolean, usualMs: number): Promise<void> {
    const due = this.#ms + usualMs;
    const patienceMs = (): number => (this.isVirtual ? VIRTUAL_HORIZON_MS : usualMs + PATIENCE_MS);
    while (!condition() && this.#ms < due + patienceMs()) {
      this.#advance();
      // What is overdue may hang on real work that the hook does not see, such as an open socket.
      const isOverdue = this.#ms > due && this.#ms < due + GRACE_MS;
      if (!this.isVirtual || isOverdue) await this.#keepPace();
    }
  }

  /** Marbles run the timers that calls leave behind, and would never end if those do not. */
  finish(): void {
    if (!this.isVirtual) return;
    this.#fireTimers(this.#ms + VIRTUAL_HORIZON_MS);
    if (this.#scheduler.actions.length > 0) this.isVirtual = false;
  }

  /** `timer(date)` counts from virtual time's start in 1970, so marbles would wait for decades. */
  #fromNow(delayMs: number): number {
    const isToDate = delayMs > SHORTEST_DELAY_TO_DATE_MS && delayMs < Infinity;
    if (!isToDate) return delayMs;
    this.isVirtual = false;
    return Math.max(0, delayMs + this.#scheduler.now() - Date.now());
  }

  #advance(): void {
    if (this.#haveTimersFired) this.#scheduler.frame = ++this.#ms;
    else this.#fireTimers(this.#ms);
    this.#haveTimersFired = !this.#haveTimersFired;
  }

  #fireTimers(untilMs: number): void {
    this.#scheduler.maxFrames = untilMs;
    this.run(() => this.#scheduler.flush());
  }

  async #keepPace(): Promise<void> {
    const hasJumped = this.#ms > this.#pacedMs + 1;
    if (hasJumped) this.#realStart = performance.now() - this.#ms;
    this.#pacedMs = this.#ms;
    const aheadMs = this.#realStart + this.#ms - performance.now();
    await (aheadMs > 0 ? setTimeout(aheadMs) : setImmediate());
  }
}
