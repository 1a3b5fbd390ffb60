import {
  catchError,
  EMPTY,
  from,
  fromEvent,
  map,
  merge,
  mergeMap,
  Subject,
  tap,
  toArray,
  type Observable,
} from 'rxjs';
import type { AppHandle, UriParams } from '../../core/app/app-handle.js';
import type { TraceEntry } from '../../core/call/events.js';
import type { OnError } from '../../protocol/errors.js';
import { toRecording } from '../../recording/to-recording.js';
import { button, h, type View } from '../dom.js';
import type { Call, CallHistory } from '../history.js';
import type { PanelAgent } from '../panel-agent.js';
import { actionsView } from './actions-view.js';
import { callsView } from './calls-view.js';
import { resourcesView } from './resources-view.js';
import { tabsView } from './tabs-view.js';

/** Downloads the entries as a recording. */
function saveRecording$(
  appId: string,
  entries: TraceEntry[],
  onError: OnError,
): Observable<unknown> {
  return from(entries).pipe(
    toRecording(onError),
    map((line) => `${line}\n`),
    toArray(),
    tap((lines) => {
      const href = URL.createObjectURL(new Blob(lines, { type: 'application/jsonl' }));
      h('a', { href, download: `${appId}-recording.jsonl` }).click();
      URL.revokeObjectURL(href);
    }),
  );
}

export interface InspectorParts {
  readonly handle: AppHandle;
  readonly history: CallHistory;
  /** Hot: the history has changed. */
  readonly changed$: Observable<unknown>;
  readonly agent: PanelAgent;
  readonly onError: OnError;
  readonly close: () => void;
}

export interface Inspector extends View {
  focus(): void;
}

/** The open panel. */
export function inspectorView(parts: InspectorParts): Inspector {
  const { handle, history, changed$, agent, onError, close } = parts;
  const reads$ = new Subject<[name: string, params: UriParams | undefined]>();
  const calls = callsView(history, changed$, agent);
  const views = tabsView({
    Calls: calls,
    Actions: actionsView(handle, (name, input) => {
      const id = agent.run(name, input);
      showCall(history.calls.findLast(({ invocationId }) => invocationId === id));
    }),
    Resources: resourcesView(handle, (name, params) => {
      reads$.next([name, params]);
      showCall(undefined);
    }),
  });

  function showCall(call: Call | undefined): void {
    calls.select(call);
    views.choose('Calls');
    calls.focus();
  }

  function clear(): void {
    history.clear();
    calls.select(undefined);
  }

  const save = h('button', { type: 'button', class: 'quiet' }, 'Save recording');
  const header = h(
    'header',
    {},
    h('h2', { class: 'clipped' }, handle.info.name),
    views.bar,
    button('Clear', clear, 'quiet'),
    save,
    h('button', { type: 'button', class: 'quiet', 'aria-label': 'Close', onclick: close }, '✕'),
  );
  const label = `Inspector for ${handle.info.name}`;
  const attributes = { class: 'inspector', part: 'inspector', role: 'dialog', 'aria-label': label };
  // It takes the focus of a click on its text, so that Escape still closes it.
  const element = h('div', { ...attributes, tabindex: -1 }, header, views.element);

  const saves$ = fromEvent(save, 'click').pipe(
    mergeMap(() => saveRecording$(handle.info.id, history.entries(), onError)),
  );
  // The trace tells of a read's value or its error.
  const ownReads$ = reads$.pipe(
    mergeMap((request) => handle.read$(...request).pipe(catchError(() => EMPTY))),
  );
  return {
    element,
    updates$: merge(views.updates$, saves$, ownReads$),
    focus: () => views.focus(),
  };
}
