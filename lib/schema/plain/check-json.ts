import { isRecord, recordOf } from '../../protocol/json-values.js';
import type { JsonSchema } from '../../protocol/shapes.js';
import { memoize } from '../../util/memoize.js';
import { describeUnion, MOST_ISSUES, type Issue, type Path } from '../issues.js';
import { allParts } from '../subschemas.js';
import { toRegExp } from './draft-2020.js';
import { FORMATS } from './formats.js';

/** A schema that `toDraft2020` has made, so each keyword has its type. */
type Rules = Partial<
  Record<
    | `${'min' | 'max'}${'imum' | 'Length' | 'Items' | 'Contains' | 'Properties'}`
    | `exclusiveM${'in' | 'ax'}imum`
    | 'multipleOf',
    number
  > &
    Record<'allOf' | 'anyOf' | 'oneOf' | 'prefixItems' | 'enum', unknown[]> &
    Record<'properties' | 'patternProperties' | 'dependentSchemas', JsonSchema> & {
      $ref: string;
      pattern: string;
      required: string[];
      dependentRequired: Record<string, string[]>;
    }
> &
  JsonSchema;

/** What one schema finds in one value. The paths start at that value. */
class Findings {
  readonly issues: Issue[] = [];
  /** The keys or indexes that some rule has looked at, if the schema asks about that. */
  readonly evaluated: Set<string | number> | undefined;

  constructor(tracksEvaluated: boolean) {
    this.evaluated = tracksEvaluated ? new Set() : undefined;
  }

  get isFull(): boolean {
    return this.issues.length >= MOST_ISSUES;
  }

  add(message: string, ...path: Path): void {
    if (!this.isFull) this.issues.push({ message, path });
  }

  /** Takes on what another schema has found in the same value, or in the part at `key`. */
  merge({ issues, evaluated }: Findings, key?: string | number): void {
    for (const { message, path } of issues)
      this.add(message, ...(key === undefined ? path : [key, ...path]));
    if (key !== undefined) this.evaluated?.add(key);
    else evaluated?.forEach((seen) => this.evaluated?.add(seen));
  }
}

const passes = ({ issues }: Findings): boolean => issues.length === 0;

const kindOf = (value: unknown): string =>
  value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value;

/** In decimal, since 0.3 is no multiple of 0.1 in binary. */
function isMultiple(value: number, step: number): boolean {
  const [dividend, divisor] = [value, step].map((number) => {
    const [digits = '', exponent] = number.toExponential().split('e');
    return {
      digits: BigInt(digits.replace('.', '')),
      exponent: Number(exponent) - (digits.split('.')[1]?.length ?? 0),
    };
  }) as [{ digits: bigint; exponent: number }, { digits: bigint; exponent: number }];
  const scaled = ({ digits, exponent }: typeof dividend): bigint =>
    digits * 10n ** BigInt(exponent - Math.min(dividend.exponent, divisor.exponent));
  return scaled(dividend) % scaled(divisor) === 0n;
}

const patternOf = /* @__PURE__ */ memoize(({ pattern }: Rules) => toRegExp(pattern!));
const keyPatternsOf = /* @__PURE__ */ memoize(({ patternProperties = {} }: Rules) =>
  Object.entries(patternProperties).map(
    ([pattern, schema]) => [toRegExp(pattern), schema] as const,
  ),
);
const choicesMessageOf = /* @__PURE__ */ memoize(
  (choices: unknown[]) => `Expected one of ${JSON.stringify(choices)}`,
);

function checkNumber(rules: Rules, value: number, found: Findings): void {
  const { minimum, maximum, exclusiveMinimum, exclusiveMaximum, multipleOf } = rules;
  if (value < minimum!) found.add(`${value} is less than ${minimum}`);
  if (value > maximum!) found.add(`${value} is greater than ${maximum}`);
  if (value <= exclusiveMinimum!) found.add(`${value} is not greater than ${exclusiveMinimum}`);
  if (value >= exclusiveMaximum!) found.add(`${value} is not less than ${exclusiveMaximum}`);
  if (multipleOf && !isMultiple(value, multipleOf))
    found.add(`${value} is not a multiple of ${multipleOf}`);
}

function checkString(rules: Rules, value: string, found: Findings): void {
  const { minLength, maxLength, pattern, format } = rules;
  // An emoji is one character.
  const length =
    (minLength ?? maxLength) === undefined ? 0 : value.replace(/[^\0-\uffff]/gu, '_').length;
  if (length < minLength!) found.add(`String is too short (${length} < ${minLength})`);
  if (length > maxLength!) found.add(`String is too long (${length} > ${maxLength})`);
  else if (pattern !== undefined && !patternOf(rules).test(value))
    found.add(`String does not match pattern ${pattern}`);
  if (FORMATS.get(format)?.(value) === false)
    found.add(`String does not match format ${JSON.stringify(format)}`);
}

/**
 * One check of a value. Its time is linear in the value's size: a definition looks at each part
 * once, however many unions lead there, and it stops at the first issues.
 */
class Check {
  readonly #byReference = new Map<string, Map<unknown, Findings>>();
  readonly #ids = new Map<unknown, number>();
  readonly #idsByContent = new Map<string, number>();

  constructor(
    private readonly resolve: (reference: string) => unknown,
    private readonly tracksEvaluated: boolean,
  ) {}

  run(schema: unknown, value: unknown): Findings {
    const found = new Findings(this.tracksEvaluated);
    if (schema === false) found.add('Not allowed');
    if (!isRecord(schema)) return found;
    const rules: Rules = schema;
    this.#checkKind(rules, value, found);
    if (typeof value === 'number') checkNumber(rules, value, found);
    if (typeof value === 'string') checkString(rules, value, found);
    if (Array.isArray(value)) this.#checkArray(rules, value, found);
    if (isRecord(value)) this.#checkObject(rules, value, found);
    this.#checkInPlace(rules, value, found);
    const rest = Array.isArray(value)
      ? rules.unevaluatedItems
      : isRecord(value)
        ? rules.unevaluatedProperties
        : undefined;
    if (rest !== undefined)
      this.#checkParts(value as object, found, (key) => (found.evaluated!.has(key) ? [] : [rest]));
    return found;
  }

  #checkKind(rules: Rules, value: unknown, found: Findings): void {
    const { type, enum: choices } = rules;
    const kind = kindOf(value);
    const isOfType = (name: unknown): boolean =>
      name === kind || (name === 'integer' && Number.isInteger(value));
    if (type !== undefined && !(Array.isArray(type) ? type.some(isOfType) : isOfType(type)))
      found.add(
        `Expected ${[type]
          .flat()
          .map((name) => JSON.stringify(name))
          .join(' or ')}, received "${kind}"`,
      );
    const equals = (other: unknown): boolean =>
      other === value ||
      (typeof value === 'object' &&
        typeof other === 'object' &&
        this.#idOf(other) === this.#idOf(value));
    if ('const' in rules && !equals(rules.const))
      found.add(`Expected ${JSON.stringify(rules.const)}`);
    if (choices && !choices.some(equals)) found.add(choicesMessageOf(choices));
  }

  #checkArray(rules: Rules, items: unknown[], found: Findings): void {
    const { minItems, maxItems, prefixItems = [], contains, minContains = 1, maxContains } = rules;
    const { length } = items;
    if (length < minItems!) found.add(`Array has too few items (${length} < ${minItems})`);
    if (length > maxItems!) found.add(`Array has too many items (${length} > ${maxItems})`);
    else if (rules.uniqueItems) this.#checkUnique(items, found);
    this.#checkParts(items, found, (index) => [prefixItems[index as number] ?? rules.items]);
    if (contains === undefined) return;
    const fitting = [...items.keys()].filter((index) => passes(this.run(contains, items[index])));
    for (const index of fitting) found.evaluated?.add(index);
    if (fitting.length < minContains || fitting.length > maxContains!)
      found.add(
        `Array has too ${fitting.length < minContains ? 'few' : 'many'} items that fit its "contains" (${fitting.length})`,
      );
  }

  #checkUnique(items: unknown[], found: Findings): void {
    const firstIndexes = new Map<number, number>();
    for (const [index, item] of items.entries()) {
      const id = this.#idOf(item);
      if (firstIndexes.has(id))
        return found.add(`Duplicate items at indexes ${firstIndexes.get(id)} and ${index}`);
      firstIndexes.set(id, index);
    }
  }

  #checkObject(rules: Rules, object: Record<string, unknown>, found: Findings): void {
    const { required = [], properties = {}, minProperties, maxProperties, propertyNames } = rules;
    const has = (name: string): boolean =>
      Object.hasOwn(object, name) && object[name] !== undefined;
    const names = Object.keys(object).filter(has);
    for (const name of required) if (!has(name)) found.add('Required', name);
    if (names.length < minProperties!)
      found.add(`Value does not have at least ${minProperties} properties`);
    if (names.length > maxProperties!) found.add(`Value has more than ${maxProperties} properties`);
    for (const name of propertyNames === undefined ? [] : names)
      if (!found.isFull && !passes(this.run(propertyNames, name)))
        found.add('This name is not allowed', name);
    for (const [name, needed] of Object.entries(rules.dependentRequired ?? {}))
      for (const missing of has(name) ? needed.filter((other) => !has(other)) : [])
        found.add(`Required with ${name}`, missing);
    for (const [name, schema] of Object.entries(rules.dependentSchemas ?? {}))
      if (has(name)) found.merge(this.run(schema, object));
    this.#checkParts(object, found, (name) => {
      const schemas = keyPatternsOf(rules).flatMap(([pattern, schema]) =>
        pattern.test(name as string) ? [schema] : [],
      );
      if (Object.hasOwn(properties, name)) schemas.push(properties[name]);
      return schemas.length > 0 ? schemas : [rules.additionalProperties];
    });
  }

  #checkParts(
    parts: object,
    found: Findings,
    schemasOf: (key: string | number) => unknown[],
  ): void {
    for (const key of Array.isArray(parts) ? parts.keys() : Object.keys(parts)) {
      if (found.isFull) return;
      const part = (parts as JsonSchema)[key];
      for (const schema of part === undefined ? [] : schemasOf(key))
        if (schema !== undefined) found.merge(this.run(schema, part), key);
    }
  }

  /** The keywords whose schemas apply to the value itself. */
  #checkInPlace(rules: Rules, value: unknown, found: Findings): void {
    if (rules.$ref !== undefined) found.merge(this.#follow(rules.$ref, value));
    for (const schema of rules.allOf ?? []) found.merge(this.run(schema, value));
    if (rules.anyOf) this.#checkUnion(rules.anyOf, Infinity, value, found);
    if (rules.oneOf) this.#checkUnion(rules.oneOf, 1, value, found);
    if (rules.not !== undefined && passes(this.run(rules.not, value)))
      found.add('Value fits the schema under "not"');
    if (rules.if === undefined) return;
    const condition = this.run(rules.if, value);
    if (passes(condition)) found.merge(condition);
    found.merge(this.run(passes(condition) ? rules.then : rules.else, value));
  }

  #checkUnion(members: unknown[], most: number, value: unknown, found: Findings): void {
    const all = members.map((member) => this.run(member, value));
    const fitting = all.filter(passes);
    if (fitting.length === 0) found.add(describeUnion(all.map(({ issues }) => issues)));
    if (fitting.length > most)
      found.add(`Value must fit exactly one member of the union (${fitting.length} matches)`);
    for (const member of fitting) found.merge(member);
  }

  #follow(reference: string, value: unknown): Findings {
    // Only an object or an array can lead on to more work.
    if (typeof value !== 'object' || value === null)
      return this.run(this.resolve(reference), value);
    const known = this.#byReference.get(reference) ?? new Map<unknown, Findings>();
    this.#byReference.set(reference, known);
    if (!known.has(value)) {
      const found = this.run(this.resolve(reference), value);
      known.set(value, passes(found) && !found.evaluated?.size ? NOTHING : found);
    }
    return known.get(value)!;
  }

  /** The same number for equal values, whatever the order of their keys. */
  #idOf(value: unknown): number {
    const known = this.#ids.get(value);
    if (known !== undefined) return known;
    let id = this.#ids.size;
    if (typeof value === 'object' && value !== null) {
      const content = Array.isArray(value)
        ? `[${value.map((item) => this.#idOf(item)).join()}`
        : Object.entries(value)
            .map(([key, part]) => `${this.#idOf(key)}:${this.#idOf(part)}`)
            .sort()
            .join();
      id = this.#idsByContent.get(content) ?? this.#ids.size;
      this.#idsByContent.set(content, id);
    }
    this.#ids.set(value, id);
    return id;
  }
}

const NOTHING = /* @__PURE__ */ new Findings(false);

/** Makes a check of values by a schema that `toDraft2020` has made. It uses no `eval`. */
export function compileJsonSchema(schema: JsonSchema): (value: unknown) => Issue[] {
  const tracksEvaluated = allParts(schema).some(
    (part) => 'unevaluatedItems' in part || 'unevaluatedProperties' in part,
  );
  const definitions = new Map(
    Object.entries(recordOf(schema.$defs)).map(([name, part]) => [`#/$defs/${name}`, part]),
  );
  return (value) =>
    new Check((reference) => definitions.get(reference), tracksEvaluated).run(schema, value).issues;
}
