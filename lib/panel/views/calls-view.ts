import { identity, type Observable } from 'rxjs';
import { memoize } from '../../util/memoize.js';
import type { KeptCall, CallHistory, KeptStep } from '../history.js';
import type { PanelAgent } from '../panel-agent.js';
import { placeSteps } from '../time-axis.js';
import { callDetail } from './call-detail.js';
import { callRow } from './call-row.js';
import { splitView, type SplitView } from './split-view.js';

/** A lane of marbles for each call, the newest first. */
export function callsView(
  history: CallHistory,
  changed$: Observable<unknown>,
  agent: PanelAgent,
): SplitView<KeptCall> {
  let places = new Map<KeptStep, number>();
  const rowOf = memoize(callRow);
  const detailOf = memoize((call: KeptCall) => callDetail(call, agent));
  return splitView<KeptCall>({
    label: 'Calls',
    emptyText: 'No calls yet. What an agent does shows here, and so does an action that you run.',
    changed$,
    items() {
      places = placeSteps(history.calls);
      return history.calls.toReversed();
    },
    rowOf: (call, isNearby) => rowOf(call)(isNearby ? places : undefined),
    detailOf: (call) => detailOf(call)(),
    // A call that has left the history can still be read to the end.
    successorOf: identity,
  });
}
