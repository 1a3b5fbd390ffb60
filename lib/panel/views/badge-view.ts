import {
  catchError,
  defer,
  EMPTY,
  endWith,
  fromEvent,
  ignoreElements,
  map,
  merge,
  of,
  startWith,
  switchMap,
  tap,
  timer,
  type Observable,
} from 'rxjs';
import type { OnError } from '../../protocol/errors.js';
import type { HostState } from '../../tesseron/host/handshake.js';
import { h, setChildren, type View } from '../dom.js';

const NOTICE_MS = 2000;

type BadgeState = HostState | { status: 'disconnected' };

export interface Badge extends View {
  /** Opens and closes the inspector. */
  readonly toggle: HTMLButtonElement;
}

/** The connection's state and the claim code. With no `state$` it shows only the app's name. */
export function badgeView(
  appName: string,
  state$: Observable<HostState> | undefined,
  onError: OnError,
): Badge {
  const status = h('span', { class: 'clipped', 'aria-live': 'polite' }, appName);
  const toggle = h(
    'button',
    { type: 'button', title: `Inspect ${appName}`, 'aria-expanded': 'false' },
    h('span', { class: 'light' }),
    status,
  );
  const code = h('code');
  const notice = h('span', { class: 'muted', 'aria-live': 'polite' }, 'Copy');
  const copy = h('button', { type: 'button', title: 'Copy the claim code' }, code, notice);
  const element = h('div', { class: 'badge', part: 'badge' }, toggle);

  function show(state: BadgeState): void {
    const isStandby = state.status === 'claimed' && state.standby;
    element.dataset.status = isStandby ? 'standby' : state.status;
    status.textContent = describe(state);
    code.textContent = state.status === 'unclaimed' ? state.claimCode : '';
    setChildren(element, [toggle, state.status === 'unclaimed' && copy]);
  }

  const states$ = state$?.pipe(
    catchError((error: unknown) => {
      onError(error);
      return of<BadgeState>({ status: 'disconnected' });
    }),
    tap(show),
  );
  const notices$ = fromEvent(copy, 'click').pipe(
    switchMap(() => copy$(code)),
    switchMap((text) => timer(NOTICE_MS).pipe(ignoreElements(), startWith(text), endWith('Copy'))),
    tap((text) => (notice.textContent = text)),
  );
  return { element, toggle, updates$: merge(states$ ?? EMPTY, notices$) };
}

function describe(state: BadgeState): string {
  switch (state.status) {
    case 'waiting':
      return 'Waiting for the bridge';
    case 'unclaimed':
      return 'Unclaimed';
    case 'claimed':
      return state.standby
        ? `Standby: another tab serves ${state.agent.name}`
        : `Connected to ${state.agent.name}`;
    case 'disconnected':
      return 'Disconnected';
  }
}

/** Gives what to tell the user. A page on plain HTTP has no clipboard, so there it selects. */
const copy$ = (code: HTMLElement): Observable<string> =>
  defer(() => navigator.clipboard.writeText(code.textContent)).pipe(
    map(() => 'Copied'),
    catchError(() => {
      getSelection()?.selectAllChildren(code);
      return of('Selected: copy it yourself');
    }),
  );
