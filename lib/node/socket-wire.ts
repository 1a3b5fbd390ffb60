import type { Duplex } from 'node:stream';
import { fromEvent, take, timer, type Subscription } from 'rxjs';
import type { OnError } from '../protocol/errors.js';
import { notificationFrame } from '../protocol/frames.js';
import { overLimit, type Limits } from '../protocol/limits.js';
import type { Wire } from '../rpc/outbox.js';
import { batching } from './batching.js';

const POLL_MS = 1;

/** How long a closing connection may take to say goodbye. */
export const CLOSE_GRACE_MS = 1000;

/**
 * Writes to a socket until `lifetime` ends. Past `limits.unsentBytes` frames wait here, where only the newest
 * progress of each invocation and the newest value of each subscription are kept, and logs are dropped.
 */
export function socketWire(
  socket: Duplex,
  writeText: (text: string) => void,
  lifetime: Subscription,
  limits: Limits,
  onError: OnError,
): Wire {
  const write = batching(socket, writeText);
  // In sending order. A newer frame under the same key replaces the older one, at the back.
  const held = new Map<unknown, { text: string; bytes: number }>();
  let heldBytes = 0;
  let droppedLogs = 0;
  let awaitingDrain: Subscription | undefined;
  lifetime.add(() => held.clear());

  const hasRoom = (): boolean => socket.writableLength < limits.unsentBytes;

  function hold(key: unknown, text: string): void {
    const bytes = Buffer.byteLength(text);
    release(key);
    held.set(key, { text, bytes });
    heldBytes += bytes;
  }

  function release(key: unknown): void {
    heldBytes -= held.get(key)?.bytes ?? 0;
    held.delete(key);
  }

  function awaitDrain(): void {
    if (awaitingDrain) return;
    // Node announces a drain only after its own buffer was full, which a small limit never lets happen.
    const drained$ = socket.writableNeedDrain ? fromEvent(socket, 'drain') : timer(POLL_MS);
    lifetime.add((awaitingDrain = drained$.pipe(take(1)).subscribe(flush)));
  }

  function flush(): void {
    awaitingDrain = undefined;
    for (const [key, { text }] of held) {
      if (!hasRoom()) return awaitDrain();
      release(key);
      write(text);
    }
    const dropped = droppedLogs;
    if (dropped === 0) return;
    droppedLogs = 0;
    const warning = overLimit(
      limits,
      'unsentBytes',
      `Dropped ${dropped} logs while the peer was slow to read`,
    );
    write(
      JSON.stringify(
        notificationFrame('log', { level: 'warn', message: warning.message, meta: { dropped } }),
      ),
    );
    onError(warning);
  }

  return {
    write(text, frame) {
      if (lifetime.closed) return;
      const { method, params } = frame as { method?: string; params: Record<string, string> };
      const reporter = method === 'actions/progress' ? params.invocationId : undefined;
      if (!awaitingDrain && hasRoom()) return write(text, reporter);
      if (method === 'log') droppedLogs++;
      else if (reporter !== undefined) hold(`progress ${reporter}`, text);
      else hold(method === 'resources/updated' ? `value ${params.subscriptionId}` : Symbol(), text);
      awaitDrain();
    },
    byteLength: (text) => Buffer.byteLength(text),
    unsentBytes: () => (lifetime.closed ? 0 : heldBytes + socket.writableLength),
    abort(reason) {
      lifetime.unsubscribe();
      socket.destroy();
      onError(reason);
    },
  };
}
