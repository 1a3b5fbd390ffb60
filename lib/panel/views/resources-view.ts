import {
  catchError,
  concat,
  defer,
  EMPTY,
  map,
  of,
  startWith,
  Subject,
  switchMap,
  tap,
  throttleTime,
  type Observable,
} from 'rxjs';
import type { AppHandle, UriParams } from '../../core/app/app-handle.js';
import { locate, uriOf } from '../../core/resources/resource-uris.js';
import { isTemplate } from '../../core/resources/resource.js';
import type { ResourceDescriptor } from '../../protocol/host-shapes.js';
import { recordedEntry } from '../../recording/to-recording.js';
import { memoize } from '../../util/memoize.js';
import { h, type View } from '../dom.js';
import { formView } from '../forms/form-view.js';
import { HISTORY_LIMITS } from '../history.js';
import { stepItem } from './call-detail.js';
import { offersView } from './offers-view.js';
import { REDRAW_MS } from './split-view.js';

/** The resources and templates, each with a form that reads it, and its value. */
export function resourcesView(handle: AppHandle): View {
  const viewOf = memoize((resource: ResourceDescriptor) => resourceView(handle, resource));
  return offersView({
    label: 'Resources',
    listings: [handle.resources, handle.templates],
    tagsOf: (resource) => [
      isTemplate(resource) && 'template',
      resource.subscribable && 'live',
      resource.mimeType,
    ],
    bodyOf: (resource) => [viewOf(resource).element],
    follow$: (resource) => viewOf(resource).updates$,
  });
}

/** Shows the read that is under way, and then its outcome. A live resource is watched too. */
function resourceView(handle: AppHandle, resource: ResourceDescriptor): View {
  const uri = uriOf(handle, resource);
  const reads$ = new Subject<{ resource: ResourceDescriptor; params: UriParams }>();
  const pending = h('p', { class: 'muted', role: 'status' });
  const outcome = h('ol', { class: 'steps outcome' });

  function read(typed: string): void {
    const found = locate(handle, typed.trim());
    if (!found) throw new Error('No resource has this URI.');
    reads$.next(found);
  }

  function showPending(text: string): void {
    pending.textContent = text;
    outcome.replaceChildren();
  }

  function show(result: { value: unknown } | { error: unknown }): void {
    const entry = {
      at: 0,
      appId: handle.info.id,
      type: 'read',
      resourceName: resource.name,
      ...result,
    } as const;
    pending.textContent = '';
    outcome.replaceChildren(stepItem(recordedEntry(entry, HISTORY_LIMITS.charsOfAValue), 0));
  }

  const changes$ = (
    { name, subscribable }: ResourceDescriptor,
    params?: UriParams,
  ): Observable<{ value: unknown } | { error: unknown }> =>
    subscribable
      ? handle.watch$(name, params).pipe(
          throttleTime(REDRAW_MS, undefined, { leading: true, trailing: true }),
          map((change) => ('value' in change ? change : { error: change.failure })),
        )
      : EMPTY;

  const unasked$ = defer(() => {
    const isWatched = resource.subscribable && !isTemplate(resource);
    showPending(isWatched ? 'Waiting for a value…' : '');
    return isWatched ? changes$(resource) : EMPTY;
  });
  const updates$ = reads$.pipe(
    map(({ resource: found, params }) => {
      showPending('Reading…');
      return concat(
        handle.read$(found.name, params).pipe(map((value) => ({ value }))),
        changes$(found, params),
      );
    }),
    startWith(unasked$),
    switchMap((results$) => results$.pipe(catchError((error: unknown) => of({ error })))),
    tap(show),
  );

  const field = { type: 'string', title: 'URI', description: `Fill in ${uri}`, default: uri };
  const controls = isTemplate(resource)
    ? [
        formView({ properties: { uri: field }, required: ['uri'] }, 'Read', (entered) =>
          read((entered as { uri: string }).uri),
        ),
      ]
    : [h('pre', {}, uri), formView({}, 'Read', () => read(uri))];
  return { element: h('div', { class: 'stack' }, ...controls, pending, outcome), updates$ };
}
