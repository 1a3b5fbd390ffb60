import type { JsonSchema } from '../protocol/shapes.js';
import type { Side } from './json-schema.js';
import { DATE_TIME, NON_JSON, NON_JSON_TYPES } from './non-json.js';

interface ArkGap {
  code: string;
  base: JsonSchema;
  domain?: string;
  proto?: { name: string };
}

/** Left alone, ArkType publishes a type that JSON lacks as "anything", and Valibot fails without naming the field. */
export function libraryOptions(vendor: string, side: Side): Record<string, unknown> | undefined {
  const describe = (type: string): JsonSchema | undefined => {
    if (type === 'date' && side === 'output') return { ...DATE_TIME };
    return NON_JSON_TYPES.includes(type) ? { [NON_JSON]: type } : undefined;
  };
  if (vendor === 'arktype') {
    return {
      fallback: ({ code, base, domain, proto }: ArkGap) =>
        describe(domain ?? proto?.name.toLowerCase() ?? code) ?? base,
    };
  }
  if (vendor !== 'valibot') return undefined;
  return {
    errorMode: 'ignore',
    overrideSchema: ({ valibotSchema }: { valibotSchema: { type: string } }) =>
      describe(valibotSchema.type),
  };
}
