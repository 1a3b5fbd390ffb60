import { invalidForm } from '../../protocol/form-rules.js';
import { isRecord, withoutUndefined } from '../../protocol/json-values.js';
import type { JsonSchema } from '../../protocol/shapes.js';
import { optionsOf } from './choices.js';

export interface CheckboxForm {
  schema: JsonSchema;
  /** The answer with an array for each multiple choice, whether it came as booleans or an array. */
  collect(answer: unknown): unknown;
}

/** A renderable form for Tesseron's wire: a multiple choice becomes booleans, named FIELD.INDEX. */
export function asCheckboxes(form: JsonSchema): CheckboxForm {
  const fields = (form.properties ?? {}) as Record<string, JsonSchema>;
  const required = [form.required ?? []].flat();
  const multiple = Object.keys(fields).filter((name) => fields[name]?.type === 'array');
  if (multiple.length === 0) return { schema: form, collect: (answer) => answer };

  const properties = Object.fromEntries(
    Object.entries(fields).flatMap(([name, field]) => {
      if (!multiple.includes(name)) return [[name, field]];
      return boxesOf(name, field).map(({ key, schema }) => {
        if (Object.hasOwn(fields, key))
          throw invalidForm(`property "${key}" has the name of a choice of "${name}"`);
        return [key, schema];
      });
    }),
  ) as JsonSchema;

  function collect(answer: unknown): unknown {
    if (!isRecord(answer)) return answer;
    const collected = { ...answer };
    for (const name of multiple) {
      const boxes = boxesOf(name, fields[name]!);
      for (const { key } of boxes) delete collected[key];
      const isSkipped = !required.includes(name) && !boxes.some(({ key }) => key in answer);
      if (isSkipped || Object.hasOwn(answer, name)) continue;
      collected[name] = boxes.flatMap(({ key, value, schema }): unknown[] => {
        const ticked = answer[key] ?? schema.default ?? false;
        // What is no boolean is passed on, for the validator to refuse.
        if (typeof ticked !== 'boolean') return [{ [key]: ticked }];
        return ticked ? [value] : [];
      });
    }
    return collected;
  }

  const stillRequired = required.filter((name) => !multiple.includes(name as string));
  return { schema: { ...form, properties, required: stillRequired }, collect };
}

interface Box {
  key: string;
  value: string;
  schema: JsonSchema;
}

const boxesOf = (name: string, field: JsonSchema): Box[] =>
  (optionsOf(field) ?? []).map(({ value, title }, index) => ({
    key: `${name}.${index}`,
    value,
    schema: withoutUndefined({
      type: 'boolean',
      title,
      description: [field.title, field.description].filter(Boolean).join(': ') || undefined,
      default: Array.isArray(field.default) ? field.default.includes(value) : undefined,
    }),
  }));
