import { h } from './dom.js';
import type { Call, Step } from './history.js';
import { marbleKind, statusOf } from './wording.js';

export const marble = ({ entry }: Step): HTMLElement =>
  h('span', { class: 'marble', 'data-kind': marbleKind(entry), 'aria-hidden': 'true' });

/** A call's row in the list. The function redraws it, if anything that it shows has changed. */
export function lane(call: Call): (places: ReadonlyMap<Step, number>) => HTMLElement {
  const marbles = h('span', { class: 'lane' });
  const status = h('span');
  const name = h('code', { class: 'clipped' }, call.name);
  const row = h('div', { class: 'call' }, name, marbles, status);
  let drawn = '';

  return (places) => {
    const lefts = call.steps.map((step) => places.get(step)!);
    const drawing = `${call.steps.at(-1)!.order} ${lefts.join()}`;
    if (drawing === drawn) return row;
    drawn = drawing;

    const { kind, brief } = statusOf(call);
    row.dataset.kind = kind;
    status.textContent = brief;
    const thread = h('span', { class: 'thread' });
    const future = h('span', { class: 'thread open', hidden: !call.isOpen });
    // Of the marbles of one kind on one spot, only the last would be seen.
    const unhidden = new Map(
      call.steps.map((step, index) => [`${step.entry.type} ${lefts[index]}`, step]),
    );
    marbles.replaceChildren(
      placed(thread, lefts[0]!, lefts.at(-1)),
      placed(future, lefts.at(-1)!, 100),
      ...[...unhidden.values()].map((step) => placed(marble(step), places.get(step)!)),
    );
    return row;
  };
}

/** Through `style`, since a Content Security Policy would refuse the attribute. */
function placed(element: HTMLElement, from: number, to?: number): HTMLElement {
  element.style.left = `${from}%`;
  if (to !== undefined) element.style.width = `${to - from}%`;
  return element;
}
