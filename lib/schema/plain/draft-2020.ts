import { isRecord, listOf, recordOf, withoutUndefined } from '../../protocol/json-values.js';
import { messageOf } from '../../protocol/message-of.js';
import type { JsonSchema } from '../../protocol/shapes.js';
import { memoize } from '../../util/memoize.js';
import { mapSchemaPlaces, resolvePointer, subschemasOf } from '../subschemas.js';

const DRAFT =
  /^https?:\/\/json-schema\.org\/(?:draft-0([467])|draft\/(2019-09|2020-12))\/schema#?$|^https?:\/\/json-schema\.org\/schema#?$|^https:\/\/spec\.openapis\.org\/oas\/3\.1\/dialect\//;
const TYPES: unknown[] = ['null', 'boolean', 'object', 'array', 'number', 'integer', 'string'];
/** Stands for the address of a schema that has no `$id`. */
const NO_ADDRESS = 'schema://root/';

/** Before 2019-09, whatever stands beside a `$ref` says nothing. These only describe, and so stay. */
const ANNOTATIONS = ['title', 'description', 'default', 'examples', 'deprecated'];

const isCount = (value: unknown): boolean => Number.isInteger(value) && (value as number) >= 0;
const isNumber = (value: unknown): boolean => typeof value === 'number';
const areNames = (value: unknown): boolean =>
  Array.isArray(value) && value.every((name) => typeof name === 'string');

const RULES: [keywords: RegExp, what: string, fits: (value: unknown) => boolean][] = [
  [/^(min|max)(Length|Items|Properties|Contains)$/, 'a whole number, 0 or more', isCount],
  [/^(minimum|maximum|exclusiveM(in|ax)imum)$/, 'a number', isNumber],
  [/^multipleOf$/, 'a number above 0', (value) => isNumber(value) && (value as number) > 0],
  [/^(title|description|format|pattern)$/, 'a string', (value) => typeof value === 'string'],
  [/^uniqueItems$/, 'true or false', (value) => typeof value === 'boolean'],
  [/^required$/, 'a list of names', areNames],
  [
    /^dependentRequired$/,
    'lists of names',
    (value) => isRecord(value) && Object.values(value).every(areNames),
  ],
  [/^(enum|prefixItems)$/, 'a list', Array.isArray],
  [/^(all|any|one)Of$/, 'a list of schemas', (value) => listOf(value).length > 0],
  [/^(properties|patternProperties|dependentSchemas)$/, 'an object', isRecord],
  [
    /^(not|if|then|else|contains|propertyNames|(additional|unevaluated)Properties|unevaluatedItems)$/,
    'one schema',
    (value) => !Array.isArray(value),
  ],
  [
    /^type$/,
    `one of ${TYPES.join(', ')}`,
    (value) => [value].flat().length > 0 && [value].flat().every((type) => TYPES.includes(type)),
  ],
];

function refuse(path: string, problem: string): never {
  throw new Error(`at ${path}, ${problem}`);
}

/** OpenAPI files escape what needs no escape, as in `\-`. The `u` flag refuses that. */
const withStrictEscapes = (pattern: string): string =>
  pattern.replace(/\\(.)/gsu, (escape, character: string) =>
    /[a-z\d]/i.test(character) ? escape : `\\u{${character.codePointAt(0)!.toString(16)}}`,
  );

export function toRegExp(pattern: string): RegExp {
  try {
    return new RegExp(withStrictEscapes(pattern), 'u');
  } catch (error) {
    // Without the flag, another dialect's `\p{Alpha}` or `\A` would silently stand for letters.
    if (/\\[ac-eghi-mo-qyzAC-CE-RT-VX-Z]/.test(pattern.replace(/\\[\\cdk]/g, ''))) throw error;
    return new RegExp(pattern);
  }
}

/** One level of a schema, with the keywords of OpenAPI 3.0 and of older drafts in today's words. */
function withTodaysKeywords({
  example,
  additionalItems,
  dependencies,
  ...schema
}: JsonSchema): JsonSchema {
  const { type, items, properties } = schema;
  const tidy = (name: unknown): unknown =>
    typeof name === 'string' ? name.trim().toLowerCase() : name;
  if (type !== undefined) schema.type = Array.isArray(type) ? type.map(tidy) : tidy(type);
  if (isRecord(schema.examples))
    schema.examples = Object.values(schema.examples).map((named) => recordOf(named).value ?? named);
  if (example !== undefined) schema.examples ??= [example];
  if (Array.isArray(items)) [schema.prefixItems, schema.items] = [items, additionalItems];
  for (const [exclusive, inclusive] of [
    ['exclusiveMinimum', 'minimum'],
    ['exclusiveMaximum', 'maximum'],
  ] as const) {
    if (schema[exclusive] === true)
      [schema[exclusive], schema[inclusive]] = [schema[inclusive], undefined];
    if (schema[exclusive] === false) schema[exclusive] = undefined;
  }
  for (const [name, needs] of Object.entries(recordOf(dependencies))) {
    const keyword = Array.isArray(needs) ? 'dependentRequired' : 'dependentSchemas';
    schema[keyword] = { ...recordOf(schema[keyword]), [name]: needs };
  }
  if (typeof schema.required === 'boolean') schema.required = undefined;
  const marked = Object.keys(recordOf(properties)).filter(
    (name) => recordOf(recordOf(properties)[name]).required === true,
  );
  if (marked.length > 0) schema.required = [...new Set([...listOf(schema.required), ...marked])];
  return withoutUndefined(schema);
}

function checkKeywords(schema: JsonSchema, path: string): void {
  for (const [keyword, value] of Object.entries(schema)) {
    const [, what, fits] = RULES.find(([keywords]) => keywords.test(keyword)) ?? [];
    if (fits && !fits(value))
      refuse(path, `${keyword} must be ${what}, not ${JSON.stringify(value).slice(0, 50)}`);
  }
  try {
    [schema.pattern ?? '', ...Object.keys(recordOf(schema.patternProperties))].forEach((pattern) =>
      toRegExp(pattern as string),
    );
  } catch (error) {
    refuse(path, messageOf(error));
  }
}

function withNullAllowed({
  title,
  description,
  default: preset,
  ...rules
}: JsonSchema): JsonSchema {
  const label = withoutUndefined({ title, description, default: preset });
  const { type, enum: values } = rules;
  const hasOtherRules = ['$ref', 'allOf', 'anyOf', 'oneOf', 'not', 'if', 'const'].some(
    (keyword) => keyword in rules,
  );
  if (hasOtherRules) return { ...label, anyOf: [rules, { type: 'null' }] };
  return {
    ...rules,
    ...label,
    ...(type !== undefined && { type: [...new Set([type, 'null'].flat())] }),
    ...(Array.isArray(values) && { enum: [...new Set<unknown>([...(values as unknown[]), null])] }),
  };
}

/** What the references of one schema can point at. */
class Targets {
  /** By `$id`, and by `$id#anchor`. */
  readonly #byAddress = new Map<string, unknown>();
  readonly #bases = new Map<unknown, string>();
  readonly #dynamicAnchors: unknown[] = [];

  constructor(
    root: JsonSchema,
    private readonly draft: number,
  ) {
    this.#byAddress.set(NO_ADDRESS, root);
    this.#index(root, NO_ADDRESS);
  }

  /** The schema that a part refers to. */
  of(part: JsonSchema, keyword: string, path: string): unknown {
    const reference = String(part[keyword]);
    const base = this.#bases.get(part) ?? NO_ADDRESS;
    const [address = '', fragment = ''] = reference.split(/#(.*)/s);
    const resource = this.#absolute(address, base);
    const isPointer = fragment === '' || fragment.startsWith('/');
    const target = isPointer
      ? resolvePointer(this.#byAddress.get(resource), `#${fragment}`)
      : this.#byAddress.get(`${resource}#${fragment}`);
    if (target === undefined) refuse(path, `${reference} must be defined in the schema`);
    if (
      keyword !== '$ref' &&
      this.#dynamicAnchors.filter((anchor) => anchor === fragment).length > 1
    )
      refuse(path, `${keyword} may mean more than one schema: use $ref`);
    // A target outside the keywords, such as one under `components`, has not been seen yet.
    if (!this.#bases.has(target)) this.#index(target, resource);
    return target;
  }

  #absolute(address: string, base: string): string {
    return address === ''
      ? base
      : URL.canParse(address, base)
        ? new URL(address, base).href
        : address;
  }

  #index(part: unknown, outerBase: string): void {
    if (!isRecord(part)) return;
    const id = this.draft === 4 ? (part.id ?? part.$id) : part.$id;
    const counts = typeof id === 'string' && !(this.draft < 2019 && '$ref' in part);
    const [address = '', named] = counts ? id.split('#') : [];
    const base = this.#absolute(address, outerBase);
    this.#bases.set(part, base);
    if (address) this.#byAddress.set(base, part);
    for (const anchor of [named, part.$anchor, part.$dynamicAnchor])
      if (anchor && typeof anchor === 'string') this.#byAddress.set(`${base}#${anchor}`, part);
    this.#dynamicAnchors.push(part.$recursiveAnchor === true ? '' : part.$dynamicAnchor);
    for (const subschema of subschemasOf(withTodaysKeywords(part))) this.#index(subschema, base);
  }
}

/** The parts that apply to the same value as their parent. */
const inPlace = ({
  allOf,
  anyOf,
  oneOf,
  not,
  if: condition,
  then,
  else: otherwise,
  dependentSchemas,
}: JsonSchema): unknown[] =>
  [
    allOf,
    anyOf,
    oneOf,
    not,
    condition,
    then,
    otherwise,
    Object.values(recordOf(dependentSchemas)),
  ].flat();

function refuseEndlessReferences(root: JsonSchema): void {
  const isSound = new Map<unknown, boolean>();
  function check(part: unknown, via: string): void {
    if (!isRecord(part) || isSound.get(part)) return;
    if (isSound.has(part)) refuse(via, 'the schema refers to itself without end');
    isSound.set(part, false);
    if (typeof part.$ref === 'string') check(resolvePointer(root, part.$ref), part.$ref);
    for (const inner of inPlace(part)) check(inner, via);
    isSound.set(part, true);
  }
  for (const [name, definition] of Object.entries(recordOf(root.$defs)))
    check(definition, `#/$defs/${name}`);
}

/**
 * A schema of OpenAPI or of an older draft as JSON Schema 2020-12, in which each `$ref` is
 * `#/$defs/NAME`. It throws, naming the path, if there is no such schema.
 */
export function toDraft2020(original: JsonSchema): JsonSchema {
  // In a copy no object stands in two places.
  const root = JSON.parse(JSON.stringify(original)) as JsonSchema;
  const [known, older, newer = '2020'] = DRAFT.exec(String(root.$schema).trim()) ?? [];
  if (root.$schema !== undefined && !known)
    refuse(
      '#',
      `$schema must name draft 4, 6, 7, 2019-09 or 2020-12, not ${JSON.stringify(root.$schema)}`,
    );
  const draft = parseInt(older ?? newer);
  const targets = new Targets(root, draft);
  const names = new Map<unknown, string>();
  const definitions = new Map<string, { target: unknown; path: string }>();

  function define(target: unknown, reference: string): string {
    const stem = /[\w.-]+$/.exec(reference)?.[0] ?? 'schema';
    if (!names.has(target)) {
      const name = definitions.has(stem) ? `${stem}.${definitions.size}.${names.size}` : stem;
      names.set(target, name);
      definitions.set(name, { target, path: reference });
    }
    return `#/$defs/${names.get(target)}`;
  }

  function convert(part: unknown, path: string): unknown {
    if (typeof part === 'boolean') return part;
    if (!isRecord(part)) refuse(path, `there must be a schema, not ${JSON.stringify(part)}`);
    const {
      $schema,
      $id,
      id,
      $anchor,
      $dynamicAnchor,
      $recursiveAnchor,
      $vocabulary,
      $defs,
      definitions,
      components,
      ...today
    } = withTodaysKeywords(part);
    const { $ref, $dynamicRef, $recursiveRef, nullable, ...beside } = today;
    const own =
      $ref !== undefined && draft < 2019
        ? Object.fromEntries(
            Object.entries(beside).filter(([keyword]) => ANNOTATIONS.includes(keyword)),
          )
        : beside;
    checkKeywords(own, path);
    const schema = mapSchemaPlaces(own, (subschema, position) =>
      convert(subschema, [path, ...position].join('/')),
    );
    const [first, second] = ['$ref', '$dynamicRef', '$recursiveRef'].filter(
      (keyword) => keyword in part,
    );
    if (second) refuse(path, `${first} and ${second} cannot stand together`);
    if (first) schema.$ref = define(targets.of(part, first, path), String(part[first]));
    return nullable === true && path !== '#' ? withNullAllowed(schema) : schema;
  }

  const converted = convert(root, '#') as JsonSchema;
  const $defs: [string, unknown][] = [];
  // Converting one definition may add the next.
  for (const [name, { target, path }] of definitions)
    $defs.push([name, convert(target, path === '#' ? '#/' : path)]);
  const schema = {
    ...(known?.includes('2020-12') && { $schema: known }),
    ...converted,
    ...($defs.length > 0 && { $defs: Object.fromEntries($defs) }),
  };
  refuseEndlessReferences(schema);
  return schema;
}

/** For a schema that no definition has checked, such as a remote app's: as it is, if it cannot be converted. */
export const asDraft2020 = /* @__PURE__ */ memoize((schema: JsonSchema): JsonSchema => {
  try {
    return toDraft2020(schema);
  } catch {
    return schema;
  }
});
