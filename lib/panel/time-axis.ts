import { inOrder, type KeptCall, type KeptStep } from './history.js';

/** In hundredths of a lane. Steps in one instant stay apart, and a long silence is shortened. */
const distanceFor = (ms: number): number => Math.min(10 + 4 * Math.log2(1 + ms / 25), 45);

/** Leaves an open call room for the dotted line that shows that it goes on. */
const ROOM_TO_GO_ON = 15;

/** Where each step lies on its lane, from 0 to 100. Calls that overlap in time share an axis. */
export function placeSteps(calls: readonly KeptCall[]): Map<KeptStep, number> {
  return new Map(groupByOverlap(calls).flatMap(placeOnOneAxis));
}

function groupByOverlap(calls: readonly KeptCall[]): KeptCall[][] {
  const groups: KeptCall[][] = [];
  let groupEnd = -1;
  for (const call of calls) {
    if (call.steps[0].order > groupEnd) groups.push([]);
    groups.at(-1)!.push(call);
    groupEnd = Math.max(groupEnd, call.isOpen ? Infinity : call.steps.at(-1)!.order);
  }
  return groups;
}

function placeOnOneAxis(calls: KeptCall[]): [KeptStep, number][] {
  let length = 0;
  const places = inOrder(calls).map((step, index, steps): [KeptStep, number] => {
    const before = steps[index - 1];
    if (before) length += distanceFor(step.entry.at - before.entry.at);
    return [step, length];
  });
  const room = calls.some(({ isOpen }) => isOpen) ? 100 - ROOM_TO_GO_ON : 100;
  const scale = Math.min(1, room / length);
  return places.map(([step, place]) => [step, Math.round(place * scale)]);
}
