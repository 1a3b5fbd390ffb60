import { ErrorCode, TesseronError } from '../protocol/errors.js';
import { isRecord } from '../protocol/json-values.js';
import type { JsonSchema } from '../protocol/shapes.js';
import { declares } from '../schema/values/expectation.js';
import { fieldNamesOf } from '../tools/listing/field-names.js';

const OTHER_NAMES_FOR_ARGS = ['arguments', 'input'];

/** Whether the schema has this field, under the app's own name or under the published name. */
const hasField = (schema: JsonSchema, name: string): boolean =>
  declares(schema, fieldNamesOf(schema).original.get(name) ?? name);

/**
 * The action's input, out of what a model gave `tesseron__invoke_action`: its `args`, and the
 * `strays` beside them. Strays are used where they have one reading, and are never dropped.
 */
export function actionInput(
  args: Record<string, unknown>,
  strays: Record<string, unknown>,
  inputSchema: JsonSchema | undefined,
): unknown {
  const names = Object.keys(strays);
  const [first] = names;
  if (first === undefined) return args;
  if (Object.keys(args).length === 0) {
    if (inputSchema && names.every((name) => hasField(inputSchema, name))) return strays;
    if (names.length === 1 && OTHER_NAMES_FOR_ARGS.includes(first) && isRecord(strays[first]))
      return strays[first];
  }
  throw new TesseronError(
    ErrorCode.InputValidation,
    `The action was not run. Put all of its input in "args", as one object, and leave out: ${names.join(', ')}`,
  );
}
