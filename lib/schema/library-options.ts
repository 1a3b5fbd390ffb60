import type { JsonSchema } from '../protocol/shapes.js';
import { describeNonJson, type Side } from './non-json.js';
import { MAX_SCHEMA_BYTES, schemaTooLarge } from './schema-size.js';

interface ArkGap {
  code: string;
  base: JsonSchema;
  domain?: string;
  proto?: { name: string };
  unit?: unknown;
}

interface ValibotPart {
  type: string;
  class?: { name: string };
  literal?: unknown;
}

/** About what one part takes, at the least, with its name. */
const PART_BYTES = 20;

/**
 * Left alone, ArkType publishes a type that JSON lacks as "anything", and Valibot fails without
 * naming the field.
 */
export function libraryOptions(vendor: string, side: Side): Record<string, unknown> | undefined {
  if (vendor === 'arktype') {
    return {
      fallback({ code, base, domain, proto, unit }: ArkGap) {
        const values = code === 'unit' ? [unit] : undefined;
        const part = { type: domain ?? code, className: proto?.name, values };
        return describeNonJson(part, side) ?? base;
      },
    };
  }
  if (vendor !== 'valibot') return undefined;
  let parts = 0;
  return {
    errorMode: 'ignore',
    overrideSchema({ valibotSchema: part }: { valibotSchema: ValibotPart }) {
      // Valibot converts a reused part anew for each use.
      if (++parts * PART_BYTES > MAX_SCHEMA_BYTES) throw schemaTooLarge();
      const values = part.type === 'literal' ? [part.literal] : undefined;
      return describeNonJson({ type: part.type, className: part.class?.name, values }, side);
    },
  };
}
