import { recordOf } from '../../protocol/json-values.js';
import type { JsonSchema } from '../../protocol/shapes.js';
import { mapSubschemas } from '../../schema/subschemas.js';
import { memoize } from '../../util/memoize.js';

const KEYWORD = 'x-mcp-header';
const TOKEN = /^[\w!#$%&'*+.^`|~-]+$/;
const TYPES: unknown[] = ['string', 'integer', 'boolean'];

/** An argument that a 2026 client repeats in the header `Mcp-Param-NAME`, for proxies to route by. */
export interface ParamHeader {
  /** In lower case. */
  readonly name: string;
  readonly path: readonly string[];
  readonly field: JsonSchema;
}

/** The `x-mcp-header`s of an input schema that keep to MCP's rules. */
export const paramHeadersOf = memoize((root: JsonSchema): ParamHeader[] => {
  const byName = new Map<string, ParamHeader>();
  function collect(object: JsonSchema, parents: string[]): void {
    for (const [key, value] of Object.entries(recordOf(object.properties))) {
      const [field, path] = [recordOf(value), [...parents, key]];
      const name = typeof field[KEYWORD] === 'string' ? field[KEYWORD].toLowerCase() : '';
      if (TOKEN.test(name) && TYPES.includes(field.type) && !byName.has(name))
        byName.set(name, { name, path, field });
      collect(field, path);
    }
  }
  collect(root, []);
  return [...byName.values()];
});

/** A client leaves out a whole tool for one bad `x-mcp-header`, so the keyword goes instead. */
export function withValidHeaders(root: JsonSchema, warn: (problem: string) => void): JsonSchema {
  const valid = new Set(paramHeadersOf(root).map(({ field }) => field));
  function checked(schema: JsonSchema): JsonSchema {
    const { [KEYWORD]: header, ...rest } = schema;
    if (header === undefined || valid.has(schema)) return mapSubschemas(schema, checked);
    warn(
      `${KEYWORD} ${JSON.stringify(header)} is left out: it must be a header's name, used once, ` +
        'on a string, an integer or a boolean that "properties" alone lead to',
    );
    return mapSubschemas(rest, checked);
  }
  return checked(root);
}
