import { confirm, isCancel, log, select, text } from '@clack/prompts';
import type { ElicitAnswer, ElicitRequest } from '../agent/remote-call.js';
import { assertForm } from '../protocol/form-rules.js';
import { toRenderableForm } from '../schema/form.js';
import { printable } from './terminal.js';

interface Field {
  type: string;
  title?: unknown;
  description?: unknown;
  default?: string | number | boolean;
  enum?: string[];
  minLength?: number;
  maxLength?: number;
  minimum?: number;
  maximum?: number;
}

interface PromptSettings {
  readonly output: NodeJS.WriteStream;
  readonly signal: AbortSignal;
}

/** Asks a confirmation, or a form field by field. Ctrl-C, or the signal, gives `cancel`. */
export async function askInTerminal(
  { question, schema }: ElicitRequest,
  signal: AbortSignal,
): Promise<ElicitAnswer> {
  assertForm(schema);
  const settings = { output: process.stderr, signal };
  const form = toRenderableForm(schema);
  const { properties, required } = form.schema as {
    properties: Record<string, Field>;
    required: string[];
  };
  if (Object.keys(properties).length === 0) {
    const agreed = await confirm({
      ...settings,
      message: printable(question),
      initialValue: false,
    });
    return { action: isCancel(agreed) ? 'cancel' : agreed ? 'accept' : 'decline' };
  }
  log.step(printable(question), settings);
  const answers: [string, unknown][] = [];
  for (const [name, field] of Object.entries(properties)) {
    const answer = await askField(name, field, required.includes(name), settings);
    if (isCancel(answer)) return { action: 'cancel' };
    if (answer !== undefined) answers.push([name, answer]);
  }
  return { action: 'accept', value: form.complete(Object.fromEntries(answers)) };
}

async function askField(
  name: string,
  field: Field,
  isRequired: boolean,
  settings: PromptSettings,
): Promise<unknown> {
  const label = [field.title ?? name, field.description].filter(Boolean).map(String).join(': ');
  const message = printable(isRequired ? label : `${label} (optional)`);
  if (field.type === 'boolean')
    return confirm({ ...settings, message, initialValue: field.default === true });
  if (field.enum) {
    const options = [
      ...field.enum.map((value) => ({ value, label: printable(value) })),
      ...(isRequired ? [] : [{ value: undefined, label: '(none)' }]),
    ];
    return select<unknown>({ ...settings, message, options, initialValue: field.default });
  }
  const typed = await text({
    ...settings,
    message,
    initialValue: field.default === undefined ? undefined : printable(String(field.default)),
    validate: (value = '') =>
      value.trim() === ''
        ? isRequired
          ? 'This field is required'
          : undefined
        : problemWith(value, field),
  });
  if (isCancel(typed)) return typed;
  if (typed.trim() === '') return undefined;
  return field.type === 'string' ? typed : Number(typed);
}

function problemWith(
  typed: string,
  { type, minLength = 0, maxLength = Infinity, minimum = -Infinity, maximum = Infinity }: Field,
): string | undefined {
  if (type === 'string') {
    if (typed.length < minLength) return `At least ${Number(minLength)} characters`;
    return typed.length > maxLength ? `At most ${Number(maxLength)} characters` : undefined;
  }
  const number = Number(typed);
  if (!Number.isFinite(number)) return 'A number, such as 12 or 3.5';
  if (type === 'integer' && !Number.isInteger(number)) return 'A whole number';
  if (number < minimum) return `At least ${Number(minimum)}`;
  return number > maximum ? `At most ${Number(maximum)}` : undefined;
}
