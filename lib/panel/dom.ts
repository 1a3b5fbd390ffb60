import type { Observable } from 'rxjs';

/** A part of the panel. It follows the app only while `updates$` is subscribed. */
export interface View {
  readonly element: HTMLElement;
  readonly updates$: Observable<unknown>;
}

/** A string is always text. What is false or missing is left out. */
export type Child = Node | string | false | undefined;

type Attributes = Record<string, string | number | boolean | undefined | (() => void)>;

/** Makes an element. `onclick` and its like take a listener; `false` leaves an attribute out. */
export function h<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function') element.addEventListener(name.slice('on'.length), value);
    else if (value !== undefined && value !== false)
      element.setAttribute(name, value === true ? '' : String(value));
  }
  element.append(...children.filter(isPresent));
  return element;
}

export const button = (label: string, onclick: () => void, look?: string): HTMLButtonElement =>
  h('button', { type: 'button', class: look, onclick }, label);

/** Unlike `replaceChildren`, it leaves alone those that stay, with their focus and scroll. */
export function setChildren(parent: Element, children: Child[]): void {
  const wanted = new Set(children.filter(isPresent).map(toNode));
  for (const child of [...parent.childNodes]) if (!wanted.has(child)) child.remove();
  let next = parent.firstChild;
  for (const child of wanted) {
    if (child === next) next = next.nextSibling;
    else parent.insertBefore(child, next);
  }
}

let lastId = 0;
export const uniqueId = (): string => `id-${++lastId}`;

const isPresent = (child: Child): child is Node | string => Boolean(child);
const toNode = (child: Node | string): Node =>
  typeof child === 'string' ? new Text(child) : child;
