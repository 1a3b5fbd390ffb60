import {
  dereference,
  validate,
  type OutputUnit,
  type Schema,
  type SchemaDraft,
} from '@cfworker/json-schema';
import type { JsonSchema } from '../protocol/shapes.js';
import { describeUnion, type Issue } from './issues.js';
import { keysOf } from './subschemas.js';

/** An error of these keywords only says that the errors after it exist. */
const PREAMBLE =
  /^(\$ref|allOf|if|dependentSchemas|(pattern|prefix|additional|unevaluated)?(properties|items))$/i;

const jsonCopy = (value: unknown): unknown => JSON.parse(JSON.stringify(value ?? null));

/** Makes a check of values by JSON Schema's rules. It throws if the schema cannot be enforced. */
export function compileJsonSchema(original: JsonSchema): (value: unknown) => Issue[] {
  // The library writes its notes into the schema.
  const schema = jsonCopy(original) as Schema;
  const lookup = dereference(schema);
  for (const part of Object.values(lookup)) {
    if (typeof part === 'boolean') continue;
    // The library's own `url` refuses local hosts, and takes exponential time over a long one.
    if (part.format === 'url') part.format = 'uri';
    if (part.__absolute_ref__ && !(part.__absolute_ref__ in lookup))
      throw new Error(`${part.$ref} must be defined in the schema`);
    for (const pattern of [part.pattern ?? '', ...Object.keys(part.patternProperties ?? {})])
      new RegExp(pattern, 'u');
    boundUniqueItems(part);
  }
  const draft = draftOf(String(schema.$schema));
  const errorsOf = (value: unknown): OutputUnit[] => {
    try {
      return validate(value, schema, draft, lookup, false).errors;
    } catch {
      // It throws on `undefined`, and on more errors than fit on the stack: stop at the first.
      return validate(jsonCopy(value), schema, draft, lookup, true).errors;
    }
  };
  return (value) => toIssues(errorsOf(value), value);
}

/** The library compares every pair of items, even of an array that `maxItems` has refused. */
function boundUniqueItems(part: Schema): void {
  const { uniqueItems, maxItems, allOf = [] } = part;
  if (!uniqueItems || maxItems === undefined) return;
  part.uniqueItems = false;
  part.allOf = [...allOf, { if: { maxItems }, then: { uniqueItems } }];
}

const draftOf = (uri: string): SchemaDraft =>
  uri.includes('draft-04') ? '4' : uri.includes('draft-0') ? '7' : '2020-12';

/** The library's errors are a tree, flattened: each is followed by its causes. */
function toIssues(errors: OutputUnit[], value: unknown): Issue[] {
  const issues: Issue[] = [];
  for (let next = 0; next < errors.length;) {
    const { keyword, keywordLocation, instanceLocation, error } = errors[next++]!;
    if (PREAMBLE.test(keyword)) continue;
    const path = pathOf(instanceLocation, value);
    const members: OutputUnit[][] = [];
    if (keyword === 'anyOf' || keyword === 'oneOf') {
      for (let member = 0; next < errors.length; next++) {
        const cause = errors[next]!;
        // The error of a `false` schema does not say where that schema is.
        if (cause.keyword !== 'false') {
          if (!cause.keywordLocation.startsWith(`${keywordLocation}/`)) break;
          member = parseInt(cause.keywordLocation.slice(keywordLocation.length + 1));
        }
        (members[member] ??= []).push(cause);
      }
    }
    const missing = keyword === 'required' && /"(.*)"/s.exec(error);
    if (missing) issues.push({ message: 'Required', path: [...path, missing[1]!] });
    else if (members.length > 0 && !/\([1-9]\d* matches/.test(error)) {
      const wanted = members.map((causes) => toIssues(causes, value));
      issues.push({ message: describeUnion(wanted, path.length), path });
    } else issues.push({ message: reword(keyword, error), path });
  }
  return issues;
}

function reword(keyword: string, error: string): string {
  if (keyword === 'false') return 'Not allowed';
  if (keyword === 'maxProperties') return error.replace('does not have at least', 'has more than');
  return error
    .replace(/^Instance type "(\w+)" is invalid. (.*)\.$/, '$2, received "$1"')
    .replace(/^Instance does not match (any of )?(?!exactly)/, (_, any) =>
      any ? 'Expected one of ' : 'Expected ',
    )
    .replace(/^Instance/, 'Value')
    .replace(/\.$/, '');
}

/** A pointer does not say whether `0` is an index or a key. The value does. */
function pathOf(pointer: string, value: unknown): Issue['path'] {
  return keysOf(decodeURIComponent(pointer)).map((key) => {
    const isIndex = Array.isArray(value);
    value = (value as Record<string, unknown> | undefined)?.[key];
    return isIndex ? Number(key) : key;
  });
}
