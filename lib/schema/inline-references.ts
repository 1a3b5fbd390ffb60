import type { JsonSchema } from '../protocol/shapes.js';
import { mapSubschemas } from './subschemas.js';

/** Some clients send a `$ref` parameter as a string, so only recursive references stay, and never at the root. */
export function inlineReferences(root: JsonSchema): JsonSchema {
  const recursive = new Map<string, string>();

  function resolve(pointer: string): JsonSchema {
    const keys = pointer
      .split('/')
      .slice(1)
      .map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~'));
    const target = keys.reduce<JsonSchema | undefined>(
      (parent, key) => (parent?.[key] ?? parent?.[decodeURIComponent(key)]) as JsonSchema | undefined,
      root,
    );
    if (!target || !pointer.startsWith('#'))
      throw new Error(`the reference ${pointer} leads nowhere: define it in the schema`);
    return target;
  }

  function isRecursive(pointer: string): boolean {
    const reached = new Set<unknown>();
    const follow = (schema: JsonSchema): JsonSchema => {
      const { $ref } = schema;
      if (typeof $ref === 'string' && !reached.has($ref)) {
        reached.add($ref);
        follow(resolve($ref));
      }
      return mapSubschemas(schema, follow);
    };
    follow(resolve(pointer));
    return reached.has(pointer);
  }

  function expand({ $ref, $defs, definitions, $schema, $id, id, ...keywords }: JsonSchema, isTop: boolean): JsonSchema {
    const own = mapSubschemas(keywords, (subschema) => expand(subschema, false));
    if (typeof $ref !== 'string') return own;
    if (isTop || !isRecursive($ref)) return { ...expand(resolve($ref), isTop), ...own };
    if (!recursive.has($ref)) recursive.set($ref, `schema${recursive.size}`);
    return { ...own, $ref: `#/$defs/${recursive.get($ref)}` };
  }

  const inlined = expand(root, true);
  const $defs: Record<string, JsonSchema> = {};
  // Expanding one definition may add another, which this loop then reaches.
  for (const [pointer, name] of recursive) $defs[name] = expand(resolve(pointer), true);
  return recursive.size > 0 ? { ...inlined, $defs } : inlined;
}
