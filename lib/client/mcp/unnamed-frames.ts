import type { McpCall } from '../../mcp/messages.js';
import { now } from '../../util/clock.js';

/** How long a server may still log or ask for a call that is over. */
const AFTERMATH_MS = 60_000;

interface EndedCalls {
  readonly endedAt: number;
  readonly cancelledAt: number;
}

/**
 * A 2025 server need not say which call a log or a question belongs to. This says whether such a
 * frame may be given to the one open call, which is so unless it could be another caller's.
 */
export class UnnamedFrames {
  /** The latest last. `undefined` stands for the calls whose caller is unknown. */
  readonly #byCaller = new Map<string | undefined, EndedCalls>();

  noteEnded(caller: string | undefined, wasCancelled: boolean): void {
    const endedAt = now();
    const { cancelledAt = -Infinity } = this.#byCaller.get(caller) ?? {};
    this.#byCaller.delete(caller);
    this.#byCaller.set(caller, { endedAt, cancelledAt: wasCancelled ? endedAt : cancelledAt });
    for (const [earlier, calls] of this.#byCaller) {
      if (endedAt - calls.endedAt < AFTERMATH_MS) break;
      this.#byCaller.delete(earlier);
    }
  }

  /** A cancelled call may still ask or log, and one that has answered may still log. */
  mayGoTo(caller: string | undefined, { id, method }: McpCall): boolean {
    if (method === 'notifications/cancelled') return true;
    if (id === undefined && method !== 'notifications/message') return false;
    const isLately = (at: number): boolean => now() - at < AFTERMATH_MS;
    return [...this.#byCaller].every(([other, { endedAt, cancelledAt }]) => {
      if (other === caller) return caller !== undefined || !isLately(cancelledAt);
      return !isLately(id === undefined ? endedAt : cancelledAt);
    });
  }
}
