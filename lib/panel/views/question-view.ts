import { ErrorCode } from '../../protocol/errors.js';
import { checkAnswer } from '../../schema/forms/check-answer.js';
import { validValue } from '../../schema/validate.js';
import { button, h } from '../dom.js';
import { formView } from '../forms/form-view.js';
import type { FormQuestion, ModelQuestion, OpenQuestion } from '../panel-agent.js';
import { jsonText } from '../wording.js';

/** Puts a question of the panel's own call to the person at the page. */
export function questionView(question: OpenQuestion): HTMLElement {
  const parts = isForm(question) ? askAsUser(question) : askAsModel(question);
  return h('div', { class: 'asking stack', role: 'group', 'aria-label': 'Question' }, ...parts);
}

const isForm = (question: OpenQuestion): question is FormQuestion => 'form' in question;

function askAsUser({ request, form, answer }: FormQuestion): HTMLElement[] {
  function accept(entered: unknown): void {
    const checked = checkAnswer(request.schema, form.complete(entered));
    const value = validValue(checked, ErrorCode.InvalidParams, 'The answer does not fit');
    answer({ action: 'accept', value });
  }
  return [
    h('p', {}, h('b', {}, request.question)),
    formView(
      form.schema,
      'Accept',
      accept,
      button('Decline', () => answer({ action: 'decline' })),
      button('Dismiss', () => answer({ action: 'cancel' }), 'quiet'),
    ),
  ];
}

function askAsModel({ request: { prompt, schema }, answer }: ModelQuestion): HTMLElement[] {
  const description = schema ? `JSON that fits ${jsonText(schema)}` : undefined;
  const reply = { type: 'string', title: 'Reply as the model', description };
  return [
    h('p', {}, prompt),
    formView(
      { properties: { reply }, required: ['reply'] },
      'Reply',
      (entered) => answer((entered as { reply: string }).reply),
      button('Refuse', () => answer(undefined)),
    ),
  ];
}
