import { messageOf } from '../../protocol/message-of.js';
import type { JsonSchema } from '../../protocol/shapes.js';
import { h } from '../dom.js';
import { fieldView } from './field-view.js';
import { fieldsOf, WHOLE_VALUE } from './fields.js';

/** A form for an object schema. What `submit` throws is shown, and the form stays as it is. */
export function formView(
  schema: JsonSchema,
  submitLabel: string,
  submit: (value: unknown) => void,
  ...otherButtons: HTMLElement[]
): HTMLFormElement {
  const fields = fieldsOf(schema);
  const views = fields.map(fieldView);
  const problem = h('p', { class: 'problem', role: 'alert' });
  const form = h(
    'form',
    { class: 'stack' },
    ...views.map(({ element }) => element),
    h(
      'div',
      { class: 'line buttons' },
      problem,
      h('button', { class: 'primary' }, submitLabel),
      ...otherButtons,
    ),
  );

  function valueOf(values: unknown[]): unknown {
    if (fields[0] === WHOLE_VALUE) return values[0] ?? {};
    const named = fields.map(({ name }, index) => [name, values[index]] as const);
    return Object.fromEntries(named.filter(([, value]) => value !== undefined));
  }

  form.addEventListener('submit', (event) => {
    event.preventDefault();
    problem.textContent = '';
    const readings = views.map((view) => view.read());
    if (!readings.every((reading) => reading !== undefined))
      return form.querySelector<HTMLElement>('[aria-invalid=true]')?.focus();
    try {
      submit(valueOf(readings.map(({ value }) => value)));
    } catch (error) {
      problem.textContent = messageOf(error);
    }
  });
  return form;
}
