import { confirm, isCancel, log, multiselect, select, text } from '@clack/prompts';
import type { ElicitAnswer, ElicitRequest } from '../../core/call/caller.js';
import { assertForm } from '../../protocol/form-rules.js';
import { isRecord } from '../../protocol/json-values.js';
import { messageOf } from '../../protocol/message-of.js';
import type { JsonSchema } from '../../protocol/shapes.js';
import { checkField } from '../../schema/forms/check-answer.js';
import { optionsOf } from '../../schema/forms/choices.js';
import { toRenderableForm } from '../../schema/forms/form.js';
import { readNumeral } from '../../schema/values/numerals.js';
import { printable } from '../terminal.js';

interface Field {
  /** A form's field, as `toRenderableForm` made it. */
  readonly schema: JsonSchema;
  readonly isRequired: boolean;
  readonly problemWith: (value: unknown) => string | undefined;
}

interface PromptSettings {
  readonly output: NodeJS.WriteStream;
  readonly signal: AbortSignal;
  readonly message: string;
}

/** Asks a confirmation, or a form field by field. Ctrl-C, or the signal, gives `cancel`. */
export async function askInTerminal(
  { question, schema: original, url }: ElicitRequest,
  signal: AbortSignal,
): Promise<ElicitAnswer> {
  assertForm(original);
  const settings = {
    output: process.stderr,
    signal,
    message: printable(url ? `${question} Open ${url}` : question),
  };
  const form = toRenderableForm(original);
  const { properties, required } = form.schema as {
    properties: Record<string, JsonSchema>;
    required: string[];
  };
  if (Object.keys(properties).length === 0) {
    const agreed = await confirm({ ...settings, initialValue: false });
    return { action: isCancel(agreed) ? 'cancel' : agreed ? 'accept' : 'decline' };
  }
  log.step(settings.message, settings);
  const answers: [string, unknown][] = [];
  for (const [name, schema] of Object.entries(properties)) {
    const isRequired = required.includes(name);
    // The original keeps the rules that cannot be shown, such as a pattern.
    const rules = [schema, (original.properties as JsonSchema)[name]].filter(isRecord);
    const problemWith = (value: unknown): string | undefined =>
      rules.map((rule) => printable(checkField(rule, value) ?? '')).find(Boolean);
    const label = [schema.title ?? name, schema.description].filter(Boolean).map(String).join(': ');
    const message = printable(isRequired ? label : `${label} (optional)`);
    const answer = await askField({ schema, isRequired, problemWith }, { ...settings, message });
    if (isCancel(answer)) return { action: 'cancel' };
    if (answer !== undefined) answers.push([name, answer]);
  }
  return { action: 'accept', value: form.complete(Object.fromEntries(answers)) };
}

async function askField(field: Field, settings: PromptSettings): Promise<unknown> {
  if (field.schema.type !== 'boolean' && !optionsOf(field.schema)) return askText(field, settings);
  for (;;) {
    const picked = await askChoice(field, settings);
    const problem = picked !== undefined && !isCancel(picked) && field.problemWith(picked);
    if (!problem) return picked;
    log.warn(problem, settings);
  }
}

async function askChoice(
  { schema, isRequired }: Field,
  settings: PromptSettings,
): Promise<unknown> {
  const options = optionsOf(schema)?.map(({ value, title }) => ({
    value,
    label: printable(String(title)),
  }));
  if (!options) return confirm({ ...settings, initialValue: schema.default === true });
  if (schema.type !== 'array')
    return select<unknown>({
      ...settings,
      options: isRequired ? options : [...options, { value: undefined, label: '(none)' }],
      initialValue: schema.default,
    });
  const initialValues = [schema.default ?? []].flat() as string[];
  const picked = await multiselect({ ...settings, options, initialValues, required: false });
  return !isRequired && Array.isArray(picked) && picked.length === 0 ? undefined : picked;
}

async function askText(
  { schema, isRequired, problemWith }: Field,
  settings: PromptSettings,
): Promise<unknown> {
  const { type, default: initial } = schema as { type: string; default?: string | number };
  function validate(typed = ''): string | undefined {
    if (typed.trim() === '') return isRequired ? 'This field is required' : undefined;
    if (type === 'string') return problemWith(typed);
    try {
      const number = readNumeral(typed);
      if (number === undefined) return 'A number, such as 12 or 3.5';
      return type === 'integer' && !Number.isInteger(number)
        ? 'A whole number'
        : problemWith(number);
    } catch (error) {
      return messageOf(error);
    }
  }
  const initialValue = initial === undefined ? undefined : printable(String(initial));
  const typed = await text({ ...settings, initialValue, validate });
  if (isCancel(typed)) return typed;
  if (typed.trim() === '') return undefined;
  return type === 'string' ? typed : Number(typed);
}
