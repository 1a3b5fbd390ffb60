import { Subscription } from 'rxjs';
import { sameSecret } from '../node/host/secrets.js';
import type { Credentials } from '../protocol/shapes.js';
import { after } from '../util/operators/deadline.js';

const MOST_KEPT = 100;

/** Claimed sessions whose connection has closed, and which their host may take up again. */
export class ResumableSessions extends Subscription {
  readonly #kept = new Map<string, { appId: string; resumeToken: string; expiry: Subscription }>();

  constructor(private readonly ttlMs: number) {
    super(() => [...this.#kept.keys()].forEach((sessionId) => this.#forget(sessionId)));
  }

  keep(appId: string, { sessionId, resumeToken }: Credentials): void {
    if (this.ttlMs === 0 || this.closed) return;
    this.#forget(sessionId);
    const [oldest] = this.#kept.keys();
    if (oldest !== undefined && this.#kept.size >= MOST_KEPT) this.#forget(oldest);
    this.#kept.set(sessionId, {
      appId,
      resumeToken,
      expiry: after(this.ttlMs, () => this.#forget(sessionId)),
    });
  }

  /** Whether the credentials are right. Right credentials work only once. */
  redeem(appId: string, { sessionId, resumeToken }: Credentials): boolean {
    const kept = this.#kept.get(sessionId);
    if (kept?.appId !== appId || !sameSecret(kept.resumeToken, resumeToken)) return false;
    this.#forget(sessionId);
    return true;
  }

  #forget(sessionId: string): void {
    this.#kept.get(sessionId)?.expiry.unsubscribe();
    this.#kept.delete(sessionId);
  }
}
