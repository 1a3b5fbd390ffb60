import { isRecord } from '../protocol/json-values.js';
import type { JsonSchema } from '../protocol/shapes.js';
import { branchesOf, mapValues } from './subschemas.js';

/** MCP wants `type: "object"` at an input's root. One tool without it breaks an agent's list. */
export function withObjectRoot(schema: JsonSchema = {}): JsonSchema {
  const { allOf, ...root } = schema;
  if (Array.isArray(allOf))
    return (allOf as JsonSchema[]).map(withObjectRoot).reduce(intersect, withObjectRoot(root));
  const type =
    branchesOf(root) || root.enum || root.$ref || Array.isArray(root.type)
      ? 'union'
      : ((root.type as string | undefined) ?? 'object');
  if (type !== 'object')
    throw new Error(
      `its root must be an object, not a ${type}: put it in a field, such as z.object({ value: … })`,
    );
  return { type, properties: {}, ...root };
}

function intersect(left: JsonSchema, right: JsonSchema): JsonSchema {
  const fields = { ...(left.properties as object), ...(right.properties as object) };
  return {
    ...right,
    ...left,
    properties: mapValues(fields, (_, name) => both(rulesFor(name, left), rulesFor(name, right))),
    required: [...new Set([left.required ?? [], right.required ?? []].flat())],
  };
}

/** A record has rules for the fields that it does not name. */
const rulesFor = (name: string, { properties, additionalProperties }: JsonSchema): unknown =>
  Object.hasOwn(properties as object, name)
    ? (properties as JsonSchema)[name]
    : isRecord(additionalProperties) && Object.keys(additionalProperties).length > 0
      ? additionalProperties
      : undefined;

function both(left: unknown, right: unknown): unknown {
  if (left === undefined || right === undefined) return left ?? right;
  return JSON.stringify(left) === JSON.stringify(right) ? left : { allOf: [left, right] };
}
