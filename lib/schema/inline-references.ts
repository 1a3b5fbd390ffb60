import type { JsonSchema } from '../protocol/shapes.js';
import { mapSubschemas, resolvePointer, subschemasOf } from './subschemas.js';

/** What inlining may add to a schema. Past this, reused parts stay references. */
const INLINED_CHARS = 256 * 1024;

/** A part this short is inlined even then. */
const SHORT_PART_CHARS = 200;

function resolve(root: JsonSchema, pointer: string): JsonSchema {
  const target = resolvePointer(root, pointer) as JsonSchema | undefined;
  if (!target) throw new Error(`${pointer} must be defined in the schema`);
  return target;
}

/** Measures the characters that a part's references add once inlined, without inlining them. */
function growthMeter(root: JsonSchema): (part: JsonSchema) => number {
  const sizes = new Map<string, number>();
  return function growthOf(part): number {
    const { $ref, $defs, definitions, ...keywords } = part;
    const growth = subschemasOf(keywords).reduce((sum, subschema) => sum + growthOf(subschema), 0);
    if (typeof $ref !== 'string') return growth;
    if (!sizes.has($ref)) {
      const target = resolve(root, $ref);
      // Recursion is never inlined, so it adds nothing.
      sizes.set($ref, 0);
      sizes.set($ref, JSON.stringify(target).length + growthOf(target));
    }
    return growth + sizes.get($ref)!;
  };
}

export const isTooBigToInline = (root: JsonSchema): boolean =>
  growthMeter(root)(root) > INLINED_CHARS;

/**
 * Some clients send a `$ref` parameter as a string, so one stays only for recursion or size, and
 * never at the root. `tidy` is applied to the root and to each definition.
 */
export function inlineReferences(
  root: JsonSchema,
  tidy: (schema: JsonSchema) => JsonSchema,
): JsonSchema {
  const growthOf = growthMeter(root);
  const longestInlined = growthOf(root) > INLINED_CHARS ? SHORT_PART_CHARS : Infinity;
  const names = new Map<string, string>();
  const definitions: Record<string, JsonSchema> = {};
  const keep = (pointer: string): unknown => names.set(pointer, `schema${names.size}`);

  function expand(
    { $ref, $defs, definitions: _, $schema, $id, id, ...keywords }: JsonSchema,
    open: string[],
    isRoot?: true,
  ): JsonSchema {
    const own = mapSubschemas(keywords, (subschema) => expand(subschema, open));
    if (typeof $ref !== 'string') return own;
    if (isRoot) return { ...expand(resolve(root, $ref), open, isRoot), ...own };
    if (!names.has($ref)) {
      if (open.includes($ref)) {
        keep($ref);
      } else {
        if (growthOf({ $ref }) > longestInlined) keep($ref);
        const target = expand(resolve(root, $ref), [...open, $ref]);
        // A reference has to be expanded to find out whether it leads back to itself.
        const name = names.get($ref);
        if (!name) return { ...target, ...own };
        definitions[name] = tidy(target);
      }
    }
    return { ...own, $ref: `#/$defs/${names.get($ref)}` };
  }

  const inlined = tidy(expand(root, [], true));
  return names.size > 0 ? { ...inlined, $defs: definitions } : inlined;
}
