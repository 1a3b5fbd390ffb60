import { audit, merge, Observable } from 'rxjs';
import { internalsOf, localHandle, type App } from '../core/app/app.js';
import type { Caller } from '../core/call/caller.js';
import { ensure } from '../protocol/errors.js';
import { contained } from '../util/operators/contain.js';
import { OnceSubject } from '../util/operators/once-subject.js';
import { reportUnknownOptions } from '../util/unknown-options.js';
import { toolLister } from './app-tools.js';
import { findModelContext } from './model-context.js';
import { Registrations } from './registrations.js';

/** What `publish` takes. */
export interface PublishOptions {
  /** Stands before each tool's name, as it is: `'shop_'` makes `shop_addItem`. Default: none. */
  readonly prefix?: string;
}

/** Whether the browser has taken the app's tools, or has no WebMCP that this page may use. */
export interface PublishState {
  readonly status: 'published' | 'unsupported';
}

/** WebMCP carries no progress and no questions. The core puts those to the app's dialog. */
const BROWSER_AGENT: Caller = {
  agent: { id: 'webmcp', name: "The browser's agent" },
  capabilities: { streaming: false, subscriptions: false, sampling: false, elicitation: false },
};

/**
 * Offers an app's actions and resources to the browser's own agent, for as long as it is
 * subscribed. It emits once, and completes only where there is no WebMCP.
 *
 * ```ts
 * const subscription = publish(app).subscribe(({ status }) => console.log(status));
 * ```
 */
export function publish(app: App, options: PublishOptions = {}): Observable<PublishState> {
  const { prefix = '' } = options;
  ensure(
    typeof prefix === 'string' && /^[\w.-]*$/.test(prefix),
    'publish',
    'prefix must match ^[A-Za-z0-9_.-]*$',
  );
  const { onError } = internalsOf(app);
  reportUnknownOptions('publish()', options, ['prefix'], onError);
  const state$ = new Observable<PublishState>((subscriber) => {
    const context = findModelContext();
    function giveUp(): void {
      subscriber.next({ status: 'unsupported' });
      subscriber.complete();
    }
    if (!context) return giveUp();
    const handle = localHandle(app);
    const closed$ = new OnceSubject<unknown>();
    const currentTools = toolLister(handle, { ...BROWSER_AGENT, closed$ }, prefix, onError);
    const registrations = new Registrations(context, onError);
    subscriber.add(registrations.forbidden$.subscribe(giveUp));

    subscriber.add(
      merge(handle.actions.changed$, handle.resources.changed$)
        // A component that is destroyed and made again changes nothing in the end.
        .pipe(audit(() => Promise.resolve()))
        .subscribe(() => void registrations.update(currentTools())),
    );
    void registrations.update(currentTools()).then(() => subscriber.next({ status: 'published' }));
    return () => {
      closed$.next(undefined);
      registrations.clear();
    };
  });
  return contained(state$, onError);
}
