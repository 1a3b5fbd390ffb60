import { h } from '../dom.js';
import type { KeptCall, KeptStep } from '../history.js';
import { marbleKind, statusOf } from '../wording.js';

type Places = ReadonlyMap<KeptStep, number>;

/** In hundredths of a lane: a little less than the smallest marble. */
const SPOT_WIDTH = 3;

export const marble = ({ entry }: Pick<KeptStep, 'entry'>): HTMLElement =>
  h('span', { class: 'marble', 'data-kind': marbleKind(entry), 'aria-hidden': 'true' });

/** A call's row in the list. The function brings it up to date; its marbles, if given places. */
export function callRow(call: KeptCall): (places: Places | undefined) => HTMLElement {
  const marbles = h('span', { class: 'lane' });
  const status = h('span');
  const name = h('code', { class: 'clipped' }, call.name);
  const row = h('div', { class: 'call' }, name, marbles, status);
  let described: KeptStep | undefined;
  let drawn: string | undefined;

  return (places) => {
    const last = call.steps.at(-1)!;
    if (last !== described) {
      const { kind, brief } = statusOf(call);
      row.dataset.kind = kind;
      status.textContent = brief;
      described = last;
    }
    if (!places) return row;
    const drawing = `${last.order} ${call.steps.map((step) => places.get(step)).join()}`;
    if (drawing !== drawn) marbles.replaceChildren(...marblesOf(call, places));
    drawn = drawing;
    return row;
  };
}

function marblesOf({ steps, isOpen }: KeptCall, places: Places): HTMLElement[] {
  const [start, end] = [places.get(steps[0])!, places.get(steps.at(-1)!)!];
  // If several marbles of one kind lie on the same spot, only the last is drawn.
  const spotOf = (step: KeptStep): number => Math.floor(places.get(step)! / SPOT_WIDTH);
  const unhidden = new Map(steps.map((step) => [`${step.entry.type} ${spotOf(step)}`, step]));
  return [
    placeInLane(h('span', { class: 'thread' }), start, end),
    ...(isOpen ? [placeInLane(h('span', { class: 'thread open' }), end, 100)] : []),
    ...Array.from(unhidden.values(), (step) => placeInLane(marble(step), places.get(step)!)),
  ];
}

/** It sets the `style` property, since a Content Security Policy would refuse the attribute. */
function placeInLane(element: HTMLElement, from: number, to?: number): HTMLElement {
  element.style.left = `${from}%`;
  if (to !== undefined) element.style.width = `${to - from}%`;
  return element;
}
