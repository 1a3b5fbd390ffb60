import {
  catchError,
  EMPTY,
  finalize,
  merge,
  share,
  Subject,
  switchMap,
  tap,
  type Observable,
} from 'rxjs';
import { localHandle, type App } from '../../core/app/app.js';
import type { OnError } from '../../protocol/errors.js';
import type { HostState } from '../../tesseron/host/handshake.js';
import { attempt } from '../../util/operators/contain.js';
import { h, type View } from '../dom.js';
import { CallHistory } from '../history.js';
import { PanelAgent } from '../panel-agent.js';
import { badgeView } from './badge-view.js';
import { inspectorView } from './inspector-view.js';

/** The badge, and the inspector that it opens. While that is closed, only the history is kept. */
export function panelView(
  app: App,
  state$: Observable<HostState> | undefined,
  onError: OnError,
): View {
  const handle = localHandle(app);
  const agent = new PanelAgent(handle);
  const history = new CallHistory(({ invocationId }) => agent.isRunning(invocationId));
  const changed$ = app.trace$.pipe(
    tap((entry) => attempt(() => history.add(entry), onError)),
    share(),
  );

  const isOpen$ = new Subject<boolean>();
  const close = (): void => setOpen(false);
  const badge = badgeView(app.name, state$, onError);
  const inspector = inspectorView({ handle, history, changed$, agent, onError, close });
  inspector.element.hidden = true;

  function setOpen(isOpen: boolean): void {
    inspector.element.hidden = !isOpen;
    badge.toggle.ariaExpanded = String(isOpen);
    isOpen$.next(isOpen);
    (isOpen ? inspector : badge.toggle).focus();
  }

  const element = h('div', {}, badge.element, inspector.element);
  badge.toggle.addEventListener('click', () => setOpen(inspector.element.hidden === true));
  element.addEventListener('keydown', ({ key, isComposing }) => {
    if (key === 'Escape' && !isComposing) close();
  });

  const drawn$ = inspector.updates$.pipe(
    // A fault in drawing must not end the connection, which the badge may hold.
    catchError((error: unknown) => {
      onError(error);
      return EMPTY;
    }),
  );
  const updates$ = merge(
    changed$,
    badge.updates$,
    isOpen$.pipe(switchMap((isOpen) => (isOpen ? drawn$ : EMPTY))),
  ).pipe(finalize(() => agent.close()));
  return { element, updates$ };
}
