import { isRecord, recordOf } from '../../protocol/json-values.js';
import type { JsonSchema } from '../../protocol/shapes.js';
import { expectationsIn, fieldSchema } from '../../schema/values/expectation.js';
import { readField, readInput } from '../../tools/read-input.js';
import { meantName } from '../meant-name.js';

/** Without a prototype, so that a key such as `__proto__` is a field like any other. */
const noFields = (): Record<string, unknown> => Object.create(null) as Record<string, unknown>;

/** `key=value` arguments as an input. A value stays a string unless its field takes none. */
export function inputOfFields(args: string[], schema: JsonSchema): unknown {
  const fields = noFields();
  for (const argument of args) {
    const equals = argument.indexOf('=');
    const [key, text] = [argument.slice(0, equals).trim(), argument.slice(equals + 1)];
    const path = pathOf(key, schema);
    const name = path.at(-1)!;
    const parent = path.slice(0, -1).reduce((outer, step) => {
      const inner = (outer[step] ??= noFields());
      if (!isRecord(inner)) throw new Error(`${key} is part of ${step}, which is given already`);
      return inner;
    }, fields);
    const earlier = parent[name];
    if (Array.isArray(readField(schema, path, '[]'))) {
      const value = readField(schema, path, text);
      parent[name] = [earlier ?? [], Array.isArray(value) ? value : [text]].flat();
    } else if (earlier === undefined) parent[name] = text;
    else throw new Error(`${key} is given twice`);
  }
  const { input, ignored } = readInput(schema, fields);
  if (ignored.length > 0) throw new Error(`This input has no field ${ignored.join(' or ')}`);
  return input;
}

/** The names that a key such as `address.zip` stands for, as the schema spells them. */
function pathOf(key: string, schema: JsonSchema): string[] {
  const expect = expectationsIn(schema);
  let objects = expect(schema);
  const declared = (): Set<string> =>
    new Set(objects.flatMap(({ properties }) => Object.keys(recordOf(properties))));
  return (declared().has(key) ? [key] : key.split('.')).map((typed) => {
    const isTaken = declared().size === 0 || objects.some((object) => fieldSchema(object, typed));
    const name = isTaken ? typed : meantName(typed, declared(), 'field');
    objects = objects.flatMap((object) => expect(fieldSchema(object, name)));
    return name;
  });
}
