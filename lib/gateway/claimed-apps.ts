import { Subject, Subscription } from 'rxjs';
import type { AppHandle } from '../core/app/app-handle.js';
import type { ServedApps } from '../mcp/settings.js';

/** The sessions that the agent may use. Nothing of an unclaimed one gets in here, or to the agent. */
export class ClaimedApps implements ServedApps {
  readonly changed$ = new Subject<void>();
  readonly #ranks = new Map<AppHandle, number>();
  #current = new Map<string, AppHandle>();

  get current(): ReadonlyMap<string, AppHandle> {
    return this.#current;
  }

  /** Of two sessions of one app, the one with the higher rank serves. */
  add(app: AppHandle, rank: number): Subscription {
    this.#ranks.set(app, rank);
    this.#elect();
    return new Subscription(() => {
      this.#ranks.delete(app);
      this.#elect();
    });
  }

  /** Throws what to tell the agent if there is no such app. */
  get(appId: string): AppHandle {
    const app = this.#current.get(appId.trim().toLowerCase());
    if (app) return app;
    const claimed = [...this.#current.keys()].join(', ') || 'none';
    throw new Error(`No claimed app has that id. Claimed now: ${claimed}.`);
  }

  #elect(): void {
    const lowestFirst = [...this.#ranks].sort(([, left], [, right]) => left - right);
    this.#current = new Map(lowestFirst.map(([app]) => [app.info.id, app]));
    this.changed$.next();
  }
}
