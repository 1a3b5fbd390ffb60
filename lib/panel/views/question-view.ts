import { ErrorCode } from '../../protocol/errors.js';
import { checkAnswer } from '../../schema/forms/check-answer.js';
import { validValue } from '../../schema/validate.js';
import { after } from '../../util/operators/deadline.js';
import { button, h } from '../dom.js';
import { formView } from '../forms/form-view.js';
import type { FormQuestion, ModelQuestion, OpenQuestion } from '../panel-agent.js';
import { jsonText } from '../wording.js';

/** The longest that the two clicks of a double click usually lie apart. */
const UNARMED_MS = 500;

/** Puts a question of the panel's own call to the person at the page. */
export function questionView(question: OpenQuestion): HTMLElement {
  const parts = isForm(question) ? askAsUser(question) : askAsModel(question);
  const element = h(
    'div',
    { class: 'asking stack', role: 'group', 'aria-label': 'Question' },
    ...parts,
  );
  ignoreEarlierGestures(element);
  // By then, the view that asked for the element has put it in the page.
  queueMicrotask(() => element.scrollIntoView({ block: 'nearest' }));
  return element;
}

/** A double click or a held key that began before the question appeared was meant for something else. */
function ignoreEarlierGestures(element: HTMLElement): void {
  const buttons = [...element.querySelectorAll('button')];
  const setArmed = (isArmed: boolean): void =>
    buttons.forEach((one) => (one.ariaDisabled = String(!isArmed)));
  const isUnarmed = (): boolean => buttons[0]!.ariaDisabled === 'true';
  setArmed(false);
  after(UNARMED_MS, () => setArmed(true));

  function ignore<Type extends keyof HTMLElementEventMap>(
    type: Type,
    isEarlier: (event: HTMLElementEventMap[Type]) => boolean,
  ): void {
    const stop = (event: HTMLElementEventMap[Type]): void => {
      if (!isEarlier(event)) return;
      event.preventDefault();
      event.stopPropagation();
    };
    element.addEventListener(type, stop, { capture: true });
  }
  ignore('submit', isUnarmed);
  ignore(
    'click',
    ({ target, detail }) => target instanceof HTMLButtonElement && (isUnarmed() || detail > 1),
  );
  ignore(
    'keydown',
    ({ key, repeat, target }) =>
      repeat && (key === 'Enter' || (key === ' ' && target instanceof HTMLButtonElement)),
  );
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
