import { asyncScheduler, Observable, Subscription, tap, type MonoTypeOperatorFunction } from 'rxjs';
import { now } from '../clock.js';

/** A platform timer with a longer delay fires at once. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Runs `expire` after any delay, in virtual time too; after `Infinity`, never. */
export function after(ms: number, expire: () => void): Subscription {
  if (ms <= LONGEST_TIMER_MS) return asyncScheduler.schedule(expire, ms);
  const chain = new Subscription();
  if (ms !== Infinity)
    chain.add(after(LONGEST_TIMER_MS, () => chain.add(after(ms - LONGEST_TIMER_MS, expire))));
  return chain;
}

/** A timer for tidying up, which is no reason for the process to stay alive. */
export function expiry(ms: number, expire: () => void): Subscription {
  if (ms === Infinity) return new Subscription();
  const onTime = (): unknown =>
    ms > LONGEST_TIMER_MS ? running.add(expiry(ms - LONGEST_TIMER_MS, expire)) : expire();
  const timer = setTimeout(onTime, Math.min(ms, LONGEST_TIMER_MS));
  // Where a timer is a plain number, there is no process to keep alive.
  if (typeof timer === 'object') timer.unref();
  const running = new Subscription(() => clearTimeout(timer));
  return running;
}

/** A deadline whose clock can be stopped. It costs no timer before `onExpiry`. */
export class Countdown {
  #endsAt: number;
  #pausedAt = 0;
  #pauses = 0;
  #expire: (() => void) | undefined;
  #timer: Subscription | undefined;

  constructor(
    readonly ms: number,
    startedAt = now(),
  ) {
    this.#endsAt = startedAt + ms;
  }

  get hasPassed(): boolean {
    return this.#pauses === 0 && now() >= this.#endsAt;
  }

  onExpiry(expire: () => void): Subscription {
    this.#expire = expire;
    this.#setTimer();
    return new Subscription(() => {
      this.#expire = undefined;
      this.#setTimer();
    });
  }

  /** Stops the clock until the Subscription ends. Pauses may overlap. */
  pause(): Subscription {
    if (this.#pauses++ === 0) this.#pausedAt = now();
    this.#setTimer();
    return new Subscription(() => {
      if (--this.#pauses === 0) this.#endsAt += now() - this.#pausedAt;
      this.#setTimer();
    });
  }

  #setTimer(): void {
    this.#timer?.unsubscribe();
    if (this.#expire && this.#pauses === 0)
      this.#timer = after(Math.max(0, Math.ceil(this.#endsAt - now())), this.#expire);
  }
}

/** Fails unless the source emits within `ms`. */
export function deadline<T>(
  ms: number,
  toError: (ms: number) => Error,
): MonoTypeOperatorFunction<T> {
  return (source$) =>
    new Observable((subscriber) => {
      const timer = after(ms, () => subscriber.error(toError(ms)));
      subscriber.add(timer);
      return source$.pipe(tap(() => timer.unsubscribe())).subscribe(subscriber);
    });
}
