import { BehaviorSubject, elementAt, interval, Subscription } from 'rxjs';
import { DEFAULT_LIMITS, MIB, overLimit, type Limits } from '../protocol/limits.js';
import type { Tally } from '../util/tally.js';
import type { Outlet } from './outlet.js';
import { WaitingLine, type WaitingRule } from './waiting-line.js';

export interface BacklogOptions<T> {
  /** Asked only of a message that has to wait. */
  readonly ruleOf: (message: T) => WaitingRule;
  readonly limits?: Limits;
  /** Where all the backlogs of one reader add up their unsent bytes, so that the limits hold for their sum. */
  readonly shared?: { readonly unsent: Tally; readonly reader: string };
  /** The reader has caught up, and missed this many droppable messages. */
  readonly onDropped?: (count: number) => void;
  /** Past `unsentBytesHard`, nothing was read for 10 s. Without this, the backlog waits on. */
  readonly onStalled?: (reason: Error) => void;
}

/**
 * Ten seconds, counted in ticks. A long stretch in which this process was blocked then counts as
 * only one tick.
 */
const stalled$ = interval(1000).pipe(elementAt(9));
/** What may pile up past the hard limit, from work that was under way when it was reached. */
const HEADROOM_BYTES = 256 * MIB;

/**
 * The one rule for a slow reader. Under `unsentBytes` it gets every message. Past that it gets the
 * newest of each key, and nothing droppable. Unsubscribing hands what still waits to the outlet.
 */
export class Backlog<T> extends Subscription {
  /** Whether it is past `unsentBytesHard`: the time to take on no new work. */
  readonly isOverfull$ = new BehaviorSubject(false);
  readonly #limits: Limits;
  #line = new WaitingLine();
  #dropped = 0;
  #awaitingReads: Subscription | undefined;
  #stall: Subscription | undefined;
  #sharedBytes = 0;
  #whenCaughtUp: (() => void) | undefined;

  constructor(
    private readonly outlet: Outlet<T>,
    private readonly options: BacklogOptions<T>,
  ) {
    super(() => {
      this.#awaitingReads?.unsubscribe();
      this.#stall?.unsubscribe();
      this.flush();
      this.#share(0);
    });
    this.#limits = options.limits ?? DEFAULT_LIMITS;
  }

  /** Whether memory is at its bound, so that the sender must refuse whatever is large. */
  get isFull(): boolean {
    return this.#unsentBytes() > this.#limits.unsentBytesHard + HEADROOM_BYTES;
  }

  send(text: string, message: T): void {
    if (this.closed) return;
    if (this.#isCaughtUp) this.outlet.write(text, message);
    else this.#hold(text, this.options.ruleOf(message));
    this.#watchHardLimit();
  }

  /** Takes back the last waiting message of a key. */
  discard(key: string): void {
    this.#line.discard(key);
  }

  /** Hands all that waits to the outlet, room or not. */
  flush(): void {
    this.#writeWhile(() => true);
  }

  /** Calls back once nothing waits any more, and the outlet has room. */
  whenCaughtUp(callback: () => void): void {
    if (this.#isCaughtUp) return callback();
    this.#whenCaughtUp = callback;
    this.#awaitReads();
  }

  get #isCaughtUp(): boolean {
    return this.#line.isEmpty && this.outlet.hasRoom();
  }

  #unsentBytes(): number {
    const own = this.#line.bytes + this.outlet.unsentBytes();
    const { shared } = this.options;
    return shared ? own + shared.unsent.of(shared.reader) - this.#sharedBytes : own;
  }

  #share(bytes: number): void {
    const { shared } = this.options;
    shared?.unsent.add(shared.reader, bytes - this.#sharedBytes);
    this.#sharedBytes = bytes;
  }

  #hold(text: string, rule: WaitingRule): void {
    this.#awaitReads();
    if (this.#unsentBytes() >= this.#limits.unsentBytes) {
      if (rule.isDroppable) {
        this.#dropped++;
        return;
      }
      this.#line.discard(rule.key);
    }
    this.#line.add(text, this.outlet.byteLength(text), rule);
  }

  #writeWhile(wantsMore: () => boolean): void {
    for (const text of this.#line.takeWhile(wantsMore)) this.outlet.write(text);
  }

  #awaitReads(): void {
    this.#awaitingReads ??= this.outlet.read$.subscribe(() => this.#onRead());
  }

  #onRead(): void {
    this.#endStall();
    this.#writeWhile(() => this.outlet.hasRoom());
    if (this.#isCaughtUp) this.#onCaughtUp();
    this.#watchHardLimit();
  }

  #onCaughtUp(): void {
    this.#awaitingReads?.unsubscribe();
    this.#awaitingReads = undefined;
    const dropped = this.#dropped;
    this.#dropped = 0;
    if (dropped > 0) this.options.onDropped?.(dropped);
    this.#whenCaughtUp?.();
  }

  #watchHardLimit(): void {
    const isBehind = !this.closed && !this.outlet.hasRoom();
    const isOverfull = isBehind && this.#unsentBytes() > this.#limits.unsentBytesHard;
    this.#share(isBehind ? this.#line.bytes + this.outlet.unsentBytes() : 0);
    if (isBehind) this.#awaitReads();
    if (!isOverfull) this.#endStall();
    else if (this.options.onStalled) this.#stall ??= stalled$.subscribe(() => this.#giveUp());
    if (isOverfull !== this.isOverfull$.value) this.isOverfull$.next(isOverfull);
  }

  #endStall(): void {
    this.#stall?.unsubscribe();
    this.#stall = undefined;
  }

  #giveUp(): void {
    this.#line = new WaitingLine();
    this.unsubscribe();
    this.options.onStalled?.(overLimit(this.#limits, 'unsentBytesHard', 'The peer is not reading'));
  }
}
