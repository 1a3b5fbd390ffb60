import type { ServerEvent, SubscriptionFilter } from '@modelcontextprotocol/server';
import { auditTime, map, merge, startWith, switchMap, type Observable } from 'rxjs';
import type { AppHandle } from '../core/app/app-handle.js';
import type { ServedApps } from './settings.js';

/** A burst of changes to a list is one notice. */
export const LIST_CHANGES_MERGED_MS = 20;

const METHODS = {
  tools_list_changed: 'notifications/tools/list_changed',
  prompts_list_changed: 'notifications/prompts/list_changed',
  resources_list_changed: 'notifications/resources/list_changed',
  resource_updated: 'notifications/resources/updated',
} as const;

/** One stream of every app that is served, now or later. */
export const ofEachApp$ = <T>(
  apps: ServedApps,
  pick: (app: AppHandle) => Observable<T>,
): Observable<T> =>
  apps.changed$.pipe(
    startWith(undefined),
    switchMap(() => merge(...[...apps.current.values()].map(pick))),
  );

const changed$ = (apps: ServedApps, pick: (app: AppHandle) => Observable<unknown>) =>
  merge(apps.changed$, ofEachApp$(apps, pick));

export const resourcesChanged$ = (apps: ServedApps): Observable<unknown> =>
  changed$(apps, ({ resources, templates }) => merge(resources.changed$, templates.changed$));

export function listChanges$(
  apps: ServedApps,
  wanted: SubscriptionFilter,
): Observable<ServerEvent> {
  const lists = [
    ['toolsListChanged', 'tools_list_changed', changed$(apps, (app) => app.actions.changed$)],
    ['promptsListChanged', 'prompts_list_changed', changed$(apps, (app) => app.prompts.changed$)],
    ['resourcesListChanged', 'resources_list_changed', resourcesChanged$(apps)],
  ] as const;
  return merge(
    ...lists
      .filter(([list]) => wanted[list])
      .map(([, kind, changes$]) =>
        changes$.pipe(
          auditTime(LIST_CHANGES_MERGED_MS),
          map(() => ({ kind })),
        ),
      ),
  );
}

export const toNotification = (
  event: ServerEvent,
): { method: (typeof METHODS)[keyof typeof METHODS]; params?: { uri: string } } => ({
  method: METHODS[event.kind],
  ...(event.kind === 'resource_updated' && { params: { uri: event.uri } }),
});
