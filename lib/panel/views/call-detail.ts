import type { TraceEntry } from '../../core/call/events.js';
import { memoize } from '../../util/memoize.js';
import { button, h, setChildren } from '../dom.js';
import type { KeptCall, KeptStep } from '../history.js';
import type { PanelAgent } from '../panel-agent.js';
import { describeStep, durationText, jsonText, statusOf } from '../wording.js';
import { marble } from './call-row.js';
import { questionView } from './question-view.js';
import { foldedText, valueView } from './value-view.js';

/** A call may have thousands of steps. All are saved, and the last of them shown. */
const MOST_SHOWN = 100;

/** Everything about one call, with its outcome first. The function brings it up to date, and leaves what is being typed. */
export function callDetail(call: KeptCall, agent: PanelAgent): () => HTMLElement {
  const { name, invocationId, steps } = call;
  const title = h('h3', {}, name);
  const status = h('span', { class: 'tag' });
  const cancel = button('Cancel', () => agent.cancel(invocationId));
  const heading = h('div', { class: 'line' });
  const questions = h('div', { class: 'stack', 'aria-live': 'polite' });
  const outcome = h('ol', { class: 'steps outcome' });
  const hidden = h('p', { class: 'muted' });
  const list = h('ol', { class: 'steps' });
  // It takes the focus so that keys can scroll it.
  const element = h(
    'div',
    { class: 'stack', tabindex: 0 },
    heading,
    questions,
    outcome,
    hidden,
    list,
  );
  const questionOf = memoize(questionView);
  const itemOf = memoize((step: KeptStep) => stepItem(step.entry, steps[0].entry.at));

  return () => {
    const before = call.isOpen ? steps : steps.slice(0, -1);
    const shown = before.length > MOST_SHOWN ? [steps[0], ...before.slice(1 - MOST_SHOWN)] : before;
    const hiddenCount = call.droppedSteps + before.length - shown.length;
    status.textContent = status.dataset.kind = statusOf(call).kind;
    hidden.textContent = hiddenCount > 0 ? `${hiddenCount} earlier steps are not shown` : '';
    setChildren(heading, [title, status, agent.isRunning(invocationId) && cancel]);
    setChildren(questions, agent.questionsOf(invocationId).map(questionOf));
    setChildren(outcome, [!call.isOpen && itemOf(steps.at(-1)!)]);
    setChildren(list, shown.map(itemOf));
    return element;
  };
}

export function stepItem(entry: TraceEntry, startedAt: number): HTMLElement {
  const { title, text, value, schema, stack } = describeStep(entry);
  const sinceStart = entry.at - startedAt;
  return h(
    'li',
    {},
    marble({ entry }),
    h('p', {}, h('b', {}, title), text && ` ${text}`),
    h('time', {}, sinceStart >= 0.5 && `+${durationText(sinceStart)}`),
    value !== undefined && valueView(value),
    schema !== undefined && foldedText('Schema', jsonText(schema)),
    stack && foldedText('Stack', stack),
  );
}
