import type { JsonSchema } from '../protocol/shapes.js';
import { memoize } from '../util/memoize.js';
import { invalidFields, MOST_ISSUES } from './issues.js';
import { compileJsonSchema } from './plain/check-json.js';
import { asDraft2020 } from './plain/draft-2020.js';
import { mapSubschemas } from './subschemas.js';

/** An input with more parts than this can have more issues than a process can hold. */
const MANY_PARTS = 20_000;

/** Counts the items and fields in a value, at any depth, up to about `MANY_PARTS`. */
function partsIn(value: unknown): number {
  if (typeof value !== 'object' || value === null) return 0;
  let count = 0;
  for (const part of Object.values(value)) if ((count += 1 + partsIn(part)) > MANY_PARTS) break;
  return count;
}

/** Libraries differ on what these mean. */
const withoutTextRules = ({ pattern, format, ...schema }: JsonSchema): JsonSchema =>
  mapSubschemas(schema, withoutTextRules);

const checkOf = memoize((schema: JsonSchema) =>
  compileJsonSchema(withoutTextRules(asDraft2020(schema))),
);

/**
 * Throws -32004 for a huge input that breaks its published schema many times over. Our own check
 * stops at the first issues, where a library may collect millions.
 */
export function refuseIssueFlood(published: JsonSchema, input: unknown): void {
  if (partsIn(input) <= MANY_PARTS) return;
  const issues = checkOf(published)(input);
  if (issues.length >= MOST_ISSUES) throw invalidFields(issues.slice(0, MOST_ISSUES));
}
