import { Subject, Subscription } from 'rxjs';
import type { RemoteApp } from '../agent/remote-app.js';
import type { LogEntry } from '../protocol/host-shapes.js';

/** The sessions that the agent may use. Nothing of an unclaimed session gets in here, and so nothing reaches the agent. */
export class ClaimedApps {
  readonly actionsChanged$ = new Subject<void>();
  readonly resourcesChanged$ = new Subject<void>();
  readonly logs$ = new Subject<[appId: string, entry: LogEntry]>();
  readonly #since = new Map<RemoteApp, number>();
  #serving = new Map<string, RemoteApp>();

  /** By app id. Of two sessions of one app, the newest serves. */
  get serving(): ReadonlyMap<string, RemoteApp> {
    return this.#serving;
  }

  add(app: RemoteApp, since: number): Subscription {
    this.#since.set(app, since);
    this.#elect();
    const membership = new Subscription();
    membership.add(app.actions$.subscribe(() => this.actionsChanged$.next()));
    membership.add(app.resources$.subscribe(() => this.resourcesChanged$.next()));
    membership.add(app.logs$.subscribe((entry) => this.logs$.next([app.info.id, entry])));
    membership.add(() => {
      this.#since.delete(app);
      this.#elect();
      this.actionsChanged$.next();
      this.resourcesChanged$.next();
    });
    return membership;
  }

  /** Throws what to tell the agent if there is no such app. */
  get(appId: string): RemoteApp {
    const app = this.#serving.get(appId.trim().toLowerCase());
    if (app) return app;
    throw new Error(
      `No claimed app has that id. Claimed now: ${[...this.#serving.keys()].join(', ') || 'none'}.`,
    );
  }

  #elect(): void {
    const oldestFirst = [...this.#since].sort(([, left], [, right]) => left - right);
    this.#serving = new Map(oldestFirst.map(([app]) => [app.info.id, app]));
  }
}
