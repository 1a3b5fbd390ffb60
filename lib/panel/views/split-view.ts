import {
  auditTime,
  defer,
  EMPTY,
  fromEvent,
  merge,
  Subject,
  switchMap,
  tap,
  type Observable,
} from 'rxjs';
import { follow$ } from '../../core/app/listing.js';
import { memoize } from '../../util/memoize.js';
import { h, setChildren, uniqueId, type View } from '../dom.js';

/** A burst of changes is drawn once, and no timer runs between bursts. */
export const REDRAW_MS = 80;

/** Rows further than this from the top of what is in view need not be drawn in full. */
const NEARBY_ROWS = 32;

const MOVES: Record<string, number> = {
  ArrowUp: -1,
  ArrowDown: 1,
  PageUp: -10,
  PageDown: 10,
  Home: -Infinity,
  End: Infinity,
};

export interface SplitViewParts<Item> {
  readonly label: string;
  /** What to say while there is nothing to list. */
  readonly emptyText: string;
  readonly changed$: Observable<unknown>;
  /**
   * These three functions run at every redraw, so `rowOf` and `detailOf` should remember what they
   * made.
   */
  readonly items: () => readonly Item[];
  readonly rowOf: (item: Item, isNearby: boolean) => HTMLElement;
  readonly detailOf: (item: Item) => HTMLElement;
  /** Keeps an item's detail up to date, and is subscribed while that is shown. */
  readonly follow$?: ((item: Item) => Observable<unknown>) | undefined;
  /** What has become of the item that the user chose, if it is still to be shown. */
  readonly successorOf: (chosen: Item) => Item | undefined;
}

export interface SplitView<Item> extends View {
  /** Selects an item, or with none, whichever is first. */
  readonly select: (item: Item | undefined) => void;
  readonly focus: () => void;
}

/** A list, beside the detail of its selected item. That is the first, until the user chooses. */
export function splitView<Item extends object>(parts: SplitViewParts<Item>): SplitView<Item> {
  const list = h('div', { role: 'listbox', tabindex: 0, 'aria-label': parts.label });
  const detail = h('div', { class: 'detail', role: 'region', 'aria-label': 'Details' });
  const empty = h('p', { class: 'muted', tabindex: -1 }, parts.emptyText);
  const element = h('div', { class: 'split', role: 'tabpanel', 'aria-label': parts.label });
  const optionOf = memoize((item: Item) =>
    h('div', { role: 'option', id: uniqueId(), onclick: () => select(item) }),
  );
  let items: readonly Item[] = [];
  let chosen: Item | undefined;
  let shown: Item | undefined;
  const drawn$ = new Subject<void>();

  const focus = (): void => (shown ? list : empty).focus();

  function draw(): void {
    const [hadFocus, before] = [element.matches(':focus-within'), shown];
    items = parts.items();
    shown = (chosen && parts.successorOf(chosen)) ?? items[0];
    const topRow = (list.scrollTop / list.scrollHeight) * list.childElementCount || 0;
    for (const [index, item] of items.entries()) {
      optionOf(item).ariaSelected = String(item === shown);
      setChildren(optionOf(item), [parts.rowOf(item, Math.abs(index - topRow) < NEARBY_ROWS)]);
    }
    if (shown !== before) detail.scrollTop = 0;
    setChildren(list, items.map(optionOf));
    setChildren(detail, [shown && parts.detailOf(shown)]);
    setChildren(element, shown ? [list, detail] : [empty]);
    element.classList.toggle('empty', !shown);
    if (shown) list.setAttribute('aria-activedescendant', optionOf(shown).id);
    // A button that has done its work is gone, and the focus would fall back to the page.
    if (hadFocus && !element.matches(':focus-within')) focus();
    drawn$.next();
  }

  function select(item: Item | undefined): void {
    chosen = item;
    draw();
    if (shown) optionOf(shown).scrollIntoView({ block: 'nearest' });
  }

  list.addEventListener('keydown', (event) => {
    const move = MOVES[event.key];
    if (!move) return;
    event.preventDefault();
    select(items[Math.max(0, Math.min(items.indexOf(shown!) + move, items.length - 1))]);
  });
  // What the user is reading or filling in must not give way to a newer first item.
  for (const type of ['focusin', 'pointerdown', 'wheel'])
    detail.addEventListener(type, () => (chosen = shown), { passive: true });

  const updates$ = defer(() => {
    select(chosen);
    return merge(
      merge(parts.changed$, fromEvent(list, 'scroll')).pipe(auditTime(REDRAW_MS), tap(draw)),
      follow$(drawn$, () => shown).pipe(
        switchMap((item) => (item && parts.follow$?.(item)) ?? EMPTY),
      ),
    );
  });
  return { element, updates$, select, focus };
}
