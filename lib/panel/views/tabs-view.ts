import { BehaviorSubject, switchMap } from 'rxjs';
import { h, setChildren, type View } from '../dom.js';

export interface TabsView<Name> extends View {
  /** The row of tabs. `element` holds the view of the chosen one. */
  readonly bar: HTMLElement;
  choose(name: Name): void;
  focus(): void;
  /** Changes the tab on Left and Right. */
  readonly onKey: (event: KeyboardEvent) => void;
}

/** Shows one view at a time, and only that one follows the app. */
export function tabsView<Name extends string>(views: Record<Name, View>): TabsView<Name> {
  const names = Object.keys(views) as Name[];
  const chosen$ = new BehaviorSubject(names[0]!);
  const buttons = names.map((name) =>
    h('button', { type: 'button', role: 'tab', onclick: () => chosen$.next(name) }, name),
  );
  const bar = h('div', { role: 'tablist' }, ...buttons);
  const element = h('div', { class: 'tabs' });
  const focus = (): void => buttons[names.indexOf(chosen$.value)]!.focus();

  function onKey(event: KeyboardEvent): void {
    const target = event.target as HTMLElement;
    // In a field these keys move the caret, and with a modifier they are the browser's.
    if (
      target.matches('textarea, select') ||
      event.altKey ||
      event.ctrlKey ||
      event.metaKey ||
      event.shiftKey
    )
      return;
    const index = names.indexOf(chosen$.value);
    const ends = bar.contains(target) && { Home: 0, End: -1 };
    const next = { ArrowLeft: index - 1, ArrowRight: index + 1, ...ends }[event.key];
    if (next === undefined) return;
    event.preventDefault();
    chosen$.next(names.at(next % names.length)!);
    focus();
  }

  const updates$ = chosen$.pipe(
    switchMap((chosen) => {
      buttons.forEach((tab, index) => {
        tab.ariaSelected = String(names[index] === chosen);
        tab.tabIndex = names[index] === chosen ? 0 : -1;
      });
      setChildren(element, [views[chosen].element]);
      return views[chosen].updates$;
    }),
  );
  return { bar, element, updates$, focus, onKey, choose: (name) => chosen$.next(name) };
}
