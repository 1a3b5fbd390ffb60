import { Subscription, take, type Observable } from 'rxjs';
import type { OnError } from '../protocol/errors.js';
import { notificationFrame, type Frame } from '../protocol/frames.js';
import { overLimit, type Limits } from '../protocol/limits.js';
import { stringifyFrame, unsendable } from './json.js';

/** The sending half of a socket. */
export interface Wire {
  /** `reporter` is the invocation id, if the frame is a progress report. */
  write(text: string, reporter?: string): void;
  byteLength(text: string): number;
  unsentBytes(): number;
  /** Emits when it is worth writing again. */
  readonly drained$: Observable<unknown>;
  abort(): void;
}

/** Writes frames as text, and bounds what a slow reader can make this process hold. */
export class Outbox extends Subscription {
  // In sending order. A newer frame under the same key replaces the older one, at the back.
  readonly #held = new Map<unknown, { text: string; bytes: number }>();
  #heldBytes = 0;
  #droppedLogs = 0;
  #awaitingDrain?: Subscription;

  constructor(
    private readonly wire: Wire,
    private readonly limits: Limits,
    private readonly onError: OnError,
  ) {
    super(() => this.#held.clear());
  }

  readonly send = (frame: Frame): void => {
    if (this.closed) return;
    const { wire, limits } = this;
    const text = stringifyFrame(frame, limits.nesting);
    // A character takes three bytes at most, so few frames need measuring.
    if (text.length * 3 > limits.frameBytes && wire.byteLength(text) > limits.frameBytes) {
      throw unsendable(frame, overLimit('it is too large', 'frameBytes', limits).message);
    }
    const { method, params } = frame as { method?: string; params: { invocationId?: string; subscriptionId?: string } };
    const reporter = method === 'actions/progress' ? params.invocationId : undefined;
    if (!this.#awaitingDrain && wire.unsentBytes() < limits.unsentBytes) wire.write(text, reporter);
    else if (method === 'log') this.#dropLog();
    else if (reporter !== undefined) this.#hold(`progress ${reporter}`, text);
    else this.#hold(method === 'resources/updated' ? `value ${params.subscriptionId}` : Symbol(), text);
    if (this.#heldBytes + wire.unsentBytes() > limits.unsentBytesHard) {
      this.unsubscribe();
      wire.abort();
      this.onError(overLimit('Closed a connection whose peer is not reading', 'unsentBytesHard', limits));
    }
  };

  #dropLog(): void {
    this.#droppedLogs++;
    this.#awaitDrain();
  }

  #hold(key: unknown, text: string): void {
    const bytes = this.wire.byteLength(text);
    this.#release(key);
    this.#held.set(key, { text, bytes });
    this.#heldBytes += bytes;
    this.#awaitDrain();
  }

  #release(key: unknown): void {
    this.#heldBytes -= this.#held.get(key)?.bytes ?? 0;
    this.#held.delete(key);
  }

  #awaitDrain(): void {
    if (this.#awaitingDrain) return;
    this.#awaitingDrain = this.wire.drained$.pipe(take(1)).subscribe(() => this.#flush());
    this.add(this.#awaitingDrain);
  }

  #flush(): void {
    this.#awaitingDrain = undefined;
    for (const [key, { text }] of this.#held) {
      if (this.wire.unsentBytes() >= this.limits.unsentBytes) return this.#awaitDrain();
      this.#release(key);
      this.wire.write(text);
    }
    if (this.#droppedLogs === 0) return;
    const dropped = this.#droppedLogs;
    this.#droppedLogs = 0;
    const warning = overLimit(`Dropped ${dropped} logs while the peer was slow to read`, 'unsentBytes', this.limits);
    this.wire.write(
      JSON.stringify(notificationFrame('log', { level: 'warn', message: warning.message, meta: { dropped } })),
    );
    this.onError(warning);
  }
}
