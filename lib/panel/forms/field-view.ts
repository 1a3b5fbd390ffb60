import { messageOf } from '../../protocol/message-of.js';
import { h, uniqueId, type Child } from '../dom.js';
import { fieldValue } from './field-value.js';
import type { Field } from './fields.js';

export interface FieldView {
  readonly element: HTMLElement;
  /** Its value. If what was entered will not do, it shows why, and gives nothing. */
  read(): { value: unknown } | undefined;
}

interface Control {
  readonly input: HTMLElement;
  readonly withLabel: Child[];
  readonly entered: () => string | unknown[];
}

const HINTS: Partial<Record<Field['kind'], string>> = {
  number: 'number',
  integer: 'whole number',
  json: 'JSON',
};

export function fieldView(field: Field): FieldView {
  const isOptional = field.kind !== 'checkbox' && (!field.isRequired || field.isNullable);
  const hint = [field.format ?? HINTS[field.kind], isOptional && 'optional']
    .filter(Boolean)
    .join(', ');
  const label = h('span', {}, field.label, hint && h('span', { class: 'muted' }, ` ${hint}`));
  const { input, withLabel, entered } = CONTROLS[field.kind](field, label);
  const problem = h('p', { class: 'problem' });
  const description = h('p', { class: 'muted' }, field.description);
  const notes = h('div', { id: uniqueId() }, description, problem);
  input.setAttribute('aria-describedby', notes.id);

  function showProblem(text: string): void {
    problem.textContent = text;
    input.ariaInvalid = String(text !== '');
  }

  return {
    element: h('div', { class: 'field', oninput: () => showProblem('') }, ...withLabel, notes),
    read() {
      try {
        return { value: fieldValue(field, entered()) };
      } catch (error) {
        showProblem(messageOf(error));
        return undefined;
      }
    },
  };
}

/** A textarea that starts as one line, since an <input> would drop pasted line ends. */
function textBox({ kind, initial }: Field, label: Node): Control {
  const text = kind === 'text' && typeof initial === 'string' ? initial : JSON.stringify(initial);
  const input = h(
    'textarea',
    { id: uniqueId(), class: kind, rows: 1, spellcheck: 'false', autocapitalize: 'off' },
    initial !== null && text,
  );
  input.addEventListener('keydown', (event) => {
    if (event.key !== 'Enter' || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    input.form?.requestSubmit();
  });
  const withLabel = [h('label', { for: input.id }, label), input];
  return { input, withLabel, entered: () => input.value };
}

function checkbox({ initial }: Field, label: Node): Control {
  const input = h('input', { type: 'checkbox', checked: initial === true });
  const withLabel = [h('label', {}, input, label)];
  return { input, withLabel, entered: () => (input.checked ? [true] : []) };
}

function dropDown({ choices, initial }: Field, label: Node): Control {
  const options = choices.map(({ label, value }) =>
    h('option', { selected: value === initial }, label),
  );
  const input = h('select', { id: uniqueId() }, h('option', { 'aria-label': 'None' }), ...options);
  return {
    input,
    withLabel: [h('label', { for: input.id }, label), input],
    entered: () => choices.filter((_, index) => options[index]!.selected).map(({ value }) => value),
  };
}

function checkboxes({ choices, initial }: Field, label: Node): Control {
  const ticked: unknown[] = [initial].flat();
  const boxes = choices.map(({ value }) =>
    h('input', { type: 'checkbox', checked: ticked.includes(value) }),
  );
  const labelled = choices.map((choice, index) => h('label', {}, boxes[index], choice.label));
  const input = h('fieldset', { class: 'line' }, h('legend', {}, label), ...labelled);
  return {
    input,
    withLabel: [input],
    entered: () => choices.filter((_, index) => boxes[index]!.checked).map(({ value }) => value),
  };
}

const CONTROLS = {
  text: textBox,
  number: textBox,
  integer: textBox,
  json: textBox,
  checkbox,
  choice: dropDown,
  choices: checkboxes,
};
