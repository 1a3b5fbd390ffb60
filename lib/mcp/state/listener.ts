import {
  auditTime,
  BehaviorSubject,
  EMPTY,
  finalize,
  ignoreElements,
  map,
  merge,
  mergeMap,
  of,
  skip,
  startWith,
  Subject,
  Subscription,
  switchMap,
  throttleTime,
  timer,
  type Observable,
} from 'rxjs';
import type { AppHandle, UriParams } from '../../core/app/app-handle.js';
import { locate } from '../../core/resources/resource-uris.js';
import { isTemplate } from '../../core/resources/resource.js';
import { ErrorCode, hasCode, type MissingScopes, type OnError } from '../../protocol/errors.js';
import type { ResourceDescriptor } from '../../protocol/host-shapes.js';
import { describeError } from '../../tools/results/describe-error.js';
import { inCurrentAsyncContext } from '../../util/async-context.js';
import { OnceSubject } from '../../util/operators/once-subject.js';
import type { ServedApps } from '../settings.js';
import type { NoticeStep } from '../steps.js';

/** A burst of changes to a list is one notice. */
export const LIST_CHANGES_MERGED_MS = 20;
/** A notice carries no value, so one says as much as a thousand. */
const UPDATES_MERGED_MS = 50;

export const LISTS = ['tools', 'prompts', 'resources'] as const;
export type ListName = (typeof LISTS)[number];

export interface FoundResource {
  readonly app: AppHandle;
  readonly resource: ResourceDescriptor;
  readonly params: UriParams;
}

/** A `tesseron://` URI belongs to the app that it names, whichever other app lays claim to it. */
export function findResource(apps: ServedApps, uri: string): FoundResource | undefined {
  const named = apps.current.get(/^tesseron:\/\/([^/]*)\//.exec(uri)?.[1] ?? '');
  for (const app of named ? [named] : apps.current.values()) {
    const found = locate(app, uri);
    if (found) return { app, ...found };
  }
  return undefined;
}

export const scopesLackingFor = ({ app, resource }: FoundResource): MissingScopes | undefined =>
  (isTemplate(resource) ? app.templates : app.resources).refusalOf?.(resource.name);

/** One stream of every app that is served, now or later. */
export const ofEachApp$ = <T>(
  apps: ServedApps,
  pick: (app: AppHandle) => Observable<T>,
): Observable<T> =>
  apps.changed$.pipe(
    startWith(undefined),
    switchMap(() => merge(...[...apps.current.values()].map(pick))),
  );

const CHANGES: Record<ListName, (app: AppHandle) => Observable<unknown>> = {
  tools: ({ actions }) => actions.changed$,
  prompts: ({ prompts }) => prompts.changed$,
  resources: ({ resources, templates }) => merge(resources.changed$, templates.changed$),
};

export const listChanged = (list: ListName): NoticeStep => ({
  type: 'notice',
  method: `notifications/${list}/list_changed`,
});

export const resourceUpdated = (uri: string): NoticeStep => ({
  type: 'notice',
  method: 'notifications/resources/updated',
  params: { uri },
});

/** The apps as one principal sees them, now and later. */
export interface AppsView {
  readonly apps: ServedApps;
  readonly laterApps$: Observable<ServedApps>;
}

interface Watch {
  /** Runs in the async context of the watch's own request, whoever caused the change. */
  readonly follow: () => void;
  /** Fires once the source has replayed what it had. What comes before that is no change. */
  readonly live$: OnceSubject<void>;
  app?: AppHandle | undefined;
  changes: Subscription;
}

/**
 * What one client is told unasked, in either era: changes of lists, and of the resources that it
 * watches. A watch follows its URI, and so outlives its app.
 */
export class Listener extends Subscription {
  readonly #watches = new Map<string, Watch>();
  readonly #apps$: BehaviorSubject<ServedApps>;

  constructor(
    { apps, laterApps$ }: AppsView,
    lists: readonly ListName[],
    private readonly tell: (notice: NoticeStep) => void,
    private readonly warn: OnError,
  ) {
    super(() => [...this.#watches.keys()].forEach((uri) => this.stop(uri)));
    this.#apps$ = new BehaviorSubject(apps);
    this.add(laterApps$.subscribe((later) => this.#apps$.next(later)));
    for (const list of lists)
      this.add(
        this.#changes$(list)
          .pipe(auditTime(LIST_CHANGES_MERGED_MS))
          .subscribe(() => tell(listChanged(list))),
      );
    this.add(
      this.#changes$('resources')
        .pipe(auditTime(0))
        .subscribe(() => this.#watches.forEach(({ follow }) => follow())),
    );
  }

  /** Starts a watch. The result completes once no change can be missed. */
  watch(uri: string): Observable<never> {
    const isNew = !this.closed && !this.#watches.has(uri);
    if (isNew) {
      const follow = inCurrentAsyncContext(() => this.#follow(uri, watch));
      const watch: Watch = { follow, live$: new OnceSubject(), changes: Subscription.EMPTY };
      this.#watches.set(uri, watch);
      follow();
    }
    return this.#watches.get(uri)?.live$.pipe(ignoreElements()) ?? EMPTY;
  }

  stop(uri: string): void {
    const watch = this.#watches.get(uri);
    this.#watches.delete(uri);
    watch?.changes.unsubscribe();
  }

  #changes$(list: ListName): Observable<unknown> {
    return merge(
      this.#apps$.pipe(skip(1)),
      this.#apps$.pipe(switchMap((apps) => merge(apps.changed$, ofEachApp$(apps, CHANGES[list])))),
    );
  }

  #follow(uri: string, watch: Watch): void {
    const found = findResource(this.#apps$.value, uri);
    if (found?.app === watch.app && !watch.changes.closed) return;
    watch.changes.unsubscribe();
    watch.app = found?.app;
    const { live$ } = watch;
    if (!found?.resource.subscribable || scopesLackingFor(found)) return live$.next();

    const changed$ = new Subject<void>();
    changed$
      .pipe(throttleTime(UPDATES_MERGED_MS, undefined, { leading: true, trailing: true }))
      .subscribe(() => this.#watches.get(uri) === watch && this.tell(resourceUpdated(uri)));
    watch.changes = found.app
      .changes$(found.resource.name, found.params)
      .pipe(
        // A source behind a Promise or a socket replays its value a moment after it has started.
        mergeMap((event) => (event === 'watching' ? timer(0).pipe(map(() => event)) : of(event))),
        finalize(() => {
          live$.next();
          // However the source ends, the notice of its last value still goes out.
          changed$.complete();
        }),
      )
      .subscribe({
        next: (event) => (event === 'watching' ? live$.next() : live$.ended && changed$.next()),
        error: (error: unknown) => {
          // An app that stopped may come back, and the watch with it.
          if (!hasCode(error, ErrorCode.TransportClosed))
            this.warn(new Error(`Stopped watching ${uri}: ${describeError(error)}`));
        },
      });
  }
}
