import type { JsonSchema } from '../protocol/shapes.js';
import { mapSubschemas } from './subschemas.js';

/**
 * Some clients send a `$ref` parameter as a string, so only recursive references stay, and never at the root.
 * `tidy` is applied to the root and to each definition.
 */
export function inlineReferences(
  root: JsonSchema,
  tidy: (schema: JsonSchema) => JsonSchema,
): JsonSchema {
  const recursive = new Map<unknown, string>();
  const definitions: Record<string, JsonSchema> = {};

  function resolve(pointer: string): JsonSchema {
    const [start, ...keys] = pointer
      .split('/')
      .map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~'));
    const target = keys.reduce<JsonSchema | undefined>(
      (parent, key) =>
        (parent?.[key] ?? parent?.[decodeURIComponent(key)]) as JsonSchema | undefined,
      start === '#' ? root : undefined,
    );
    if (!target) throw new Error(`${pointer} must be defined in the schema`);
    return target;
  }

  function expand(
    { $ref, $defs, definitions: _, $schema, $id, id, ...keywords }: JsonSchema,
    open: unknown[],
    isRoot?: true,
  ): JsonSchema {
    const own = mapSubschemas(keywords, (subschema) => expand(subschema, open));
    if (typeof $ref !== 'string') return own;
    if (isRoot) return { ...expand(resolve($ref), open, isRoot), ...own };
    if (!recursive.has($ref)) {
      if (open.includes($ref)) {
        recursive.set($ref, `schema${recursive.size}`);
      } else {
        const target = expand(resolve($ref), [...open, $ref]);
        // Only expanding it shows whether it leads back to itself.
        const name = recursive.get($ref);
        if (!name) return { ...target, ...own };
        definitions[name] = tidy(target);
      }
    }
    return { ...own, $ref: `#/$defs/${recursive.get($ref)}` };
  }

  const inlined = tidy(expand(root, [], true));
  return recursive.size > 0 ? { ...inlined, $defs: definitions } : inlined;
}
