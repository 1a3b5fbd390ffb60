import { listOf, recordOf } from '../protocol/json-values.js';
import type { JsonSchema } from '../protocol/shapes.js';
import { changesMeaning, describeNonJson, type Side } from './non-json.js';
import { MAX_SCHEMA_BYTES, schemaTooLarge } from './schema-size.js';
import { otherFields } from './values/expectation.js';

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

interface ValibotSchema {
  valibotSchema: ValibotPart;
  jsonSchema: JsonSchema;
}

interface ValibotAction {
  valibotAction: { requirement?: unknown };
  jsonSchema: JsonSchema;
}

/** About what one part takes, at the least, with its name. */
const PART_BYTES = 20;

/** No object fits two closed objects with different fields, so their intersection is closed instead. */
function closedAsAWhole(schema: JsonSchema): JsonSchema {
  const members = listOf(schema.allOf).map(recordOf);
  const isClosed = (member: JsonSchema): boolean => otherFields(member) === false;
  const opened = ({
    additionalProperties,
    unevaluatedProperties,
    ...member
  }: JsonSchema): JsonSchema => member;
  return {
    ...schema,
    allOf: members.map((member) => (isClosed(member) ? opened(member) : member)),
    ...(members.every(isClosed) && { unevaluatedProperties: false }),
  };
}

/**
 * Left alone, ArkType publishes a type that JSON lacks as "anything", and Valibot fails without
 * naming the field. Valibot also leaves an output's object open, though it strips other fields.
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
    overrideAction: ({ valibotAction: { requirement }, jsonSchema }: ValibotAction) =>
      requirement instanceof RegExp && changesMeaning(requirement)
        ? { ...jsonSchema, pattern: undefined }
        : undefined,
    overrideSchema({ valibotSchema: part, jsonSchema }: ValibotSchema) {
      // Valibot converts a reused part anew for each use.
      if (++parts * PART_BYTES > MAX_SCHEMA_BYTES) throw schemaTooLarge();
      if (side === 'output' && part.type === 'object')
        return { ...jsonSchema, additionalProperties: false };
      if (side === 'output' && part.type === 'intersect') return closedAsAWhole(jsonSchema);
      const values = part.type === 'literal' ? [part.literal] : undefined;
      return describeNonJson({ type: part.type, className: part.class?.name, values }, side);
    },
  };
}
