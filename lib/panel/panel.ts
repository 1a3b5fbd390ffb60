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
import { localHandle, type App } from '../core/app.js';
import type { HostState } from '../host/handshake.js';
import type { OnError } from '../protocol/errors.js';
import { attempt } from '../util/contain.js';
import { badge } from './badge.js';
import { h, type View } from './dom.js';
import { CallHistory } from './history.js';
import { inspector } from './inspector.js';
import { OwnCalls } from './own-calls.js';

/** The badge, and the inspector that it opens. While that is closed, only the history is kept. */
export function panel(app: App, state$: Observable<HostState> | undefined, onError: OnError): View {
  const handle = localHandle(app);
  const ownCalls = new OwnCalls(handle);
  const history = new CallHistory(({ invocationId }) => ownCalls.isRunning(invocationId));
  const changed$ = app.trace$!.pipe(
    tap((entry) => attempt(() => history.add(entry), onError)),
    share(),
  );

  const isOpen$ = new Subject<boolean>();
  const close = (): void => setOpen(false);
  const closed = badge(app.name, state$, onError);
  const open = inspector({ handle, history, changed$, ownCalls, onError, close });
  open.element.hidden = true;

  function setOpen(isOpen: boolean): void {
    open.element.hidden = !isOpen;
    closed.toggle.ariaExpanded = String(isOpen);
    isOpen$.next(isOpen);
    (isOpen ? open : closed.toggle).focus();
  }

  const element = h('div', {}, closed.element, open.element);
  closed.toggle.addEventListener('click', () => setOpen(open.element.hidden === true));
  element.addEventListener('keydown', ({ key, isComposing }) => {
    if (key === 'Escape' && !isComposing) close();
  });

  const drawn$ = open.updates$.pipe(
    // A fault in drawing must not end the connection, which the badge may hold.
    catchError((error: unknown) => {
      onError(error);
      return EMPTY;
    }),
  );
  const updates$ = merge(
    changed$,
    closed.updates$,
    isOpen$.pipe(switchMap((isOpen) => (isOpen ? drawn$ : EMPTY))),
  ).pipe(finalize(() => ownCalls.close()));
  return { element, updates$ };
}
