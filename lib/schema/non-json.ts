import type { JsonSchema } from '../protocol/shapes.js';
import { mapSubschemas } from './subschemas.js';

/** `input` describes what a validator takes, `output` what it gives. */
export type Side = 'input' | 'output';

/** What decides whether JSON can meet one part of a validator. */
export interface Part {
  /** As zod 4 names it, such as `date` or `literal`. */
  type: string;
  coerces?: boolean;
  /** Whether a function sees the input first. */
  preprocesses?: boolean;
  /** The values of a literal. */
  values?: unknown[];
  /** The class of an `instanceof`. */
  className?: string;
}

/** A converter puts a type's name under this keyword where no JSON value can have that type. */
const NON_JSON = 'x-non-json';

const NON_JSON_TYPES = [
  'date',
  'bigint',
  'map',
  'set',
  'symbol',
  'function',
  'nan',
  'file',
  'blob',
];

const DATE_TIME: JsonSchema = { type: 'string', format: 'date-time' };
const INTEGER_TEXT: JsonSchema = { type: 'string', pattern: '^-?\\d+$' };

const CURES: Record<string, string> = {
  date: 'a string or z.coerce.date()',
  bigint: 'a number, a string or z.coerce.bigint()',
  map: 'a record',
  set: 'an array',
};

export const isJsonLiteral = (value: unknown): boolean =>
  value === null || ['string', 'boolean'].includes(typeof value) || Number.isFinite(value);

/** What to publish for a part whose type JSON lacks: how JSON says it, or a mark to refuse. */
export function describeNonJson(part: Part, side: Side): JsonSchema | undefined {
  const type = nonJsonTypeOf(part, side);
  if (!type) return undefined;
  if (type === 'date' && (part.coerces || side === 'output')) return { ...DATE_TIME };
  if (type === 'bigint' && part.coerces && side === 'input') return { ...INTEGER_TEXT };
  return { [NON_JSON]: type };
}

function nonJsonTypeOf({ type, values, className }: Part, side: Side): string | undefined {
  if (className === 'Date') return 'date';
  // An instance in an output is sent as its fields, and JSON itself makes objects and arrays.
  if (className) {
    if (side === 'output' || className === 'Object' || className === 'Array') return undefined;
    return NON_JSON_TYPES.find((name) => name === className.toLowerCase()) ?? className;
  }
  const literal = values?.some(isJsonLiteral) ? undefined : values?.find((v) => v !== undefined);
  if (literal instanceof Date) return 'date';
  if (literal !== undefined)
    return typeof literal === 'number' ? 'number that is not finite' : typeof literal;
  return NON_JSON_TYPES.includes(type) ? type : undefined;
}

/** A preprocessor can make any type out of JSON. */
export function afterPreprocessing(schema: JsonSchema): JsonSchema {
  return {
    ...mapSubschemas(schema, afterPreprocessing),
    ...(schema[NON_JSON] === 'date' && DATE_TIME),
    [NON_JSON]: undefined,
  };
}

/** Throws, naming the field, if JSON cannot meet the schema. A union only loses such branches. */
export function rejectNonJson(schema: JsonSchema, path: string[] = []): JsonSchema {
  const type = schema[NON_JSON];
  if (typeof type === 'string') {
    const where = path.length > 0 ? `field "${path.join('.')}"` : 'it';
    throw new Error(
      `${where} is a ${type}, which JSON cannot carry: use ${CURES[type] ?? 'a JSON type'}`,
    );
  }
  const branches = schema.anyOf as JsonSchema[] | undefined;
  const usable = branches?.filter((branch) => !branch[NON_JSON]);
  const pruned = usable?.some((branch) => branch.type !== 'null')
    ? { ...schema, anyOf: usable }
    : schema;
  return mapSubschemas(pruned, (subschema, [keyword, field]) =>
    rejectNonJson(subschema, keyword === 'properties' ? [...path, String(field)] : path),
  );
}

/** A pattern with such a flag is not published, since without the flag it would refuse valid input. */
export const changesMeaning = ({ flags }: RegExp): boolean => /[ims]/.test(flags);
