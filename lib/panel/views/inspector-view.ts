import { from, fromEvent, map, merge, mergeMap, tap, toArray, type Observable } from 'rxjs';
import type { AppHandle } from '../../core/app/app-handle.js';
import type { OnError } from '../../protocol/errors.js';
import { toRecording } from '../../recording/to-recording.js';
import { button, h, type View } from '../dom.js';
import type { CallHistory } from '../history.js';
import type { PanelAgent } from '../panel-agent.js';
import { actionsView } from './actions-view.js';
import { callsView } from './calls-view.js';
import { resourcesView } from './resources-view.js';
import { tabsView } from './tabs-view.js';

/** Downloads the history as a recording. */
function saveRecording$(
  appId: string,
  history: CallHistory,
  onError: OnError,
): Observable<unknown> {
  return from(history.entries()).pipe(
    toRecording(onError, {}, history.droppedCalls),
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
  const calls = callsView(history, changed$, agent);
  const views = tabsView({
    Calls: calls,
    Actions: actionsView(handle, run),
    Resources: resourcesView(handle),
  });

  function run(name: string, input: unknown): void {
    // The call may open a dialog at once, which later gives the focus back to where it was.
    views.choose('Calls');
    views.focus();
    const id = agent.run(name, input);
    calls.select(history.calls.findLast(({ invocationId }) => invocationId === id));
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

  element.addEventListener('keydown', views.onKey);

  const saves$ = fromEvent(save, 'click').pipe(
    mergeMap(() => saveRecording$(handle.info.id, history, onError)),
  );
  return { element, updates$: merge(views.updates$, saves$), focus: () => views.focus() };
}
