import type { JsonSchema } from '../protocol/shapes.js';
import { branchesOf } from './subschemas.js';

/** MCP wants `type: "object"` at the root of a tool's input, and one tool without it breaks the agent's whole list. */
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
  const properties = { ...(left.properties as object), ...(right.properties as object) };
  return {
    ...right,
    ...left,
    properties,
    required: [...new Set([left.required ?? [], right.required ?? []].flat())],
  };
}
