import { memoize } from '../../util/memoize.js';
import { button, h, setChildren } from '../dom.js';
import type { Call, Step } from '../history.js';
import type { PanelAgent } from '../panel-agent.js';
import { describeStep, durationText, jsonText, statusOf } from '../wording.js';
import { marble } from './call-row.js';
import { questionView } from './question-view.js';
import { foldedText, valueView } from './value-view.js';

/** Everything about one call. The function brings it up to date, and leaves what is being typed. */
export function callDetail(call: Call, agent: PanelAgent): () => HTMLElement {
  const { name, invocationId, steps } = call;
  const title = h('h3', {}, name);
  const status = h('span', { class: 'tag' });
  const cancel = button('Cancel', () => agent.cancel(invocationId));
  const heading = h('div', { class: 'line' });
  const questions = h('div', { class: 'stack', 'aria-live': 'polite' });
  const dropped = h('p', { class: 'muted' });
  const list = h('ol', { class: 'steps' });
  // It takes the focus so that keys can scroll it.
  const element = h('div', { class: 'stack', tabindex: 0 }, heading, questions, dropped, list);
  const questionOf = memoize(questionView);
  const itemOf = memoize((step: Step) => stepItem(step, steps[0].entry.at));

  return () => {
    status.textContent = status.dataset.kind = statusOf(call).kind;
    if (call.droppedSteps > 0) dropped.textContent = `${call.droppedSteps} earlier steps not kept`;
    setChildren(heading, [title, status, agent.isRunning(invocationId) && cancel]);
    setChildren(questions, agent.questionsOf(invocationId).map(questionOf));
    setChildren(list, steps.map(itemOf));
    return element;
  };
}

function stepItem(step: Step, startedAt: number): HTMLElement {
  const { title, text, value, schema, stack } = describeStep(step.entry);
  const sinceStart = step.entry.at - startedAt;
  return h(
    'li',
    {},
    marble(step),
    h('p', {}, h('b', {}, title), text && ` ${text}`),
    h('time', {}, sinceStart >= 0.5 && `+${durationText(sinceStart)}`),
    value !== undefined && valueView(value),
    schema !== undefined && foldedText('Schema', jsonText(schema)),
    stack && foldedText('Stack', stack, 'unwrapped'),
  );
}
