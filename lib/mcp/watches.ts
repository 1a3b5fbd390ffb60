import {
  asapScheduler,
  auditTime,
  filter,
  finalize,
  Subject,
  Subscription,
  throttleTime,
} from 'rxjs';
import type { AppHandle } from '../core/app/app-handle.js';
import { ErrorCode, hasCode, type OnError } from '../protocol/errors.js';
import { describeError } from '../tools/results/describe-error.js';
import { inCurrentAsyncContext } from '../util/async-context.js';
import { resourcesChanged$ } from './changes.js';
import { findResource } from './resource-list.js';
import type { ServedApps } from './settings.js';

/** A notice carries no value, so one says as much as a thousand. */
const UPDATES_MERGED_MS = 50;

interface Watch {
  readonly apps: ServedApps;
  /** Runs in the async context of the watch's own request, whoever caused the change. */
  readonly follow: () => void;
  app?: AppHandle | undefined;
  values: Subscription;
}

/** The resources that one client watches. A watch follows its URI, and so outlives its app. */
export class Watches extends Subscription {
  readonly #watches = new Map<string, Watch>();

  constructor(
    apps: ServedApps,
    private readonly onUpdate: (uri: string) => void,
    private readonly warn: OnError,
  ) {
    super(() => this.#watches.forEach(({ values }) => values.unsubscribe()));
    this.add(
      resourcesChanged$(apps)
        .pipe(auditTime(0, asapScheduler))
        .subscribe(() => this.#watches.forEach(({ follow }) => follow())),
    );
  }

  /** `apps` is the view of whoever asked for this watch. */
  start(uri: string, apps: ServedApps): void {
    if (this.closed || this.#watches.has(uri)) return;
    const follow = inCurrentAsyncContext(() => this.#follow(uri, watch));
    const watch: Watch = { apps, follow, values: Subscription.EMPTY };
    this.#watches.set(uri, watch);
    follow();
  }

  stop(uri: string): void {
    this.#watches.get(uri)?.values.unsubscribe();
    this.#watches.delete(uri);
  }

  #follow(uri: string, watch: Watch): void {
    const found = findResource(watch.apps, uri);
    if (found?.app === watch.app && !watch.values.closed) return;
    watch.values.unsubscribe();
    watch.app = found?.app;
    if (!found?.resource.subscribable) return;
    const changes$ = new Subject<unknown>();
    changes$
      .pipe(
        throttleTime(UPDATES_MERGED_MS, undefined, { leading: true, trailing: true }),
        filter(() => !this.closed && this.#watches.has(uri)),
      )
      .subscribe(() => this.onUpdate(uri));
    // However the source ends, the notice of its last value still goes out.
    watch.values = found.app
      .watch$(found.resource.name, found.params)
      .pipe(finalize(() => changes$.complete()))
      .subscribe({
        next: () => changes$.next(undefined),
        error: (error: unknown) => {
          // An app that stopped may come back, and the watch with it.
          if (!hasCode(error, ErrorCode.TransportClosed))
            this.warn(new Error(`Stopped watching ${uri}: ${describeError(error)}`));
        },
      });
  }
}
