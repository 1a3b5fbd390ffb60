/**
 * All that touches zod's insides. Left alone, zod abandons the promises of async refinements, whose
 * rejection ends the process, and it writes caches into a schema, which fails on a frozen one. So a
 * user's schema is only read: its own zod builds a guarded copy, which is run and described.
 */
import type { StandardSchemaV1 } from '@standard-schema/spec';
import { globalRegistry, util, type $ZodType } from 'zod/v4/core';
import { ignoreRejection } from '../../util/ignore-rejection.js';
import { memoize } from '../../util/memoize.js';
import { MOST_ISSUES } from '../issues.js';
import { changesMeaning, type Part } from '../non-json.js';
import { mapValues } from '../subschemas.js';

type Result = StandardSchemaV1.Result<unknown>;
type Definition = Record<string, unknown>;

/** Zod resets `lastIndex` before each test. */
const thawed = (value: unknown): unknown =>
  value instanceof RegExp && Object.isFrozen(value) ? new RegExp(value) : value;

// Zod 4

interface Payload {
  value: unknown;
  issues: {
    continue?: boolean;
    thrown?: [unknown];
    note?: string;
    inst?: Zod4;
    options?: unknown[];
  }[];
}

/** The context of one validation, which zod hands to every part. */
interface ParseContext {
  async: true;
  /** The payload of the part that is running, to which its inner parts add their issues. */
  outer?: Payload | undefined;
  pending?: Promise<unknown>[];
  fail?: (error: unknown) => void;
}

type Step = (payload: Payload, run: ParseContext) => Payload | Promise<Payload>;

/** A schema, a check, or both at once. */
interface Zod4 extends StandardSchemaV1 {
  meta?(): Definition | undefined;
  _zod: {
    def: Definition;
    constr: new (definition: Definition) => Zod4;
    run?: Step;
    check?: Step;
    parent?: Zod4;
    bag?: { Class?: { name: string } };
    propValues?: Record<string, Set<unknown>>;
    toJSONSchema?: unknown;
    values?: unknown;
  };
}

export const isZod4 = (value: unknown): boolean => !!(value as Partial<Zod4> | null)?._zod;

const copies = new WeakMap<object, Zod4>();
const originals = new WeakMap<object, Zod4>();

/** The guarded copy of a zod 4 schema. */
export function copyOfZod4(schema: object): $ZodType {
  // An object may hold itself, so its fields are copied once it exists.
  const shapes: Record<PropertyKey, unknown>[] = [];
  const copy = copyPart(schema, shapes);
  for (const shape of shapes)
    for (const key of Reflect.ownKeys(shape)) shape[key] = copyPart(shape[key], shapes);
  return copy as $ZodType;
}

function copyPart(part: unknown, shapes: object[]): unknown {
  if (Array.isArray(part)) return part.map((item) => copyPart(item, shapes));
  if (!isZod4(part)) return thawed(part);
  const original = part as Zod4;
  const known = copies.get(original);
  if (known) return known;
  const { def, constr, run, check, toJSONSchema } = original._zod;
  // The function of a custom check is not in its definition, and a label's would register again.
  const isOpaque = /^(custom|describe|meta)$/.test(def.check as string);
  const copy =
    isOpaque && !run
      ? ({ _zod: { def, onattach: [] } } as unknown as Zod4)
      : new constr(copyDefinition(def, shapes));
  if (check) copy._zod.check = catching(isOpaque ? check : (copy._zod.check ?? check));
  if (run) copy._zod.run = reporting(bounded(catching(copy._zod.run!)));
  if (toJSONSchema) copy._zod.toJSONSchema = toJSONSchema;
  // In older versions, `partialRecord` erases the values of its key.
  if (def.type === 'record' && !mayHaveValues(def.keyType as Zod4))
    (copy._zod.def.keyType as Zod4)._zod.values = undefined;
  copies.set(original, copy);
  originals.set(copy, original);
  return copy;
}

/** It does not run the getter, which would write to the schema. */
function mayHaveValues({ _zod }: Zod4): boolean {
  const own = Object.getOwnPropertyDescriptor(_zod, 'values');
  return !own || !!(own.get ?? own.value);
}

function copyDefinition(def: Definition, shapes: object[]): Definition {
  const copy: Definition = {};
  for (const key of Object.keys(def)) {
    if (key === 'shape') shapes.push((copy.shape = { ...(util.rawShape(def) ?? def.shape!) }));
    else if (key === 'getter') copy.getter = () => copyOfZod4((def.getter as () => object)());
    // A default may be a new value each time.
    else if (key === 'defaultValue')
      Object.defineProperty(copy, key, { get: () => def[key], enumerable: true });
    else if (key !== '_cachedInner') copy[key] = copyPart(def[key], shapes);
  }
  return copy;
}

/** Turns what a step throws into an issue, so that no promise inside zod ever rejects. */
function catching(step: Step): Step {
  const withThrown = (payload: Payload, error: unknown): Payload => {
    payload.issues.push({ code: 'custom', message: 'It threw', thrown: [error] } as object);
    return payload;
  };
  return (payload, run) => {
    try {
      const result = step(payload, run);
      return result instanceof Promise
        ? result.catch((error) => withThrown(payload, error))
        : result;
    } catch (error) {
      return withThrown(payload, error);
    }
  };
}

/** Skips the rest of an array or an object that has failed many times over. Zod would word each issue. */
function bounded(step: Step): Step {
  return (payload, run) => {
    const { outer } = run;
    if (outer && outer.issues.length >= MOST_ISSUES) {
      // No refinement may go on to see the parts that were not checked.
      outer.issues[0]!.continue = false;
      return payload;
    }
    run.outer = payload;
    const result = step(payload, run);
    run.outer = outer;
    return result;
  };
}

/** Tells the run what a part threw or has yet to finish, before a union or a `catch` drops it. */
function reporting(step: Step): Step {
  return (payload, run) => {
    const result = step(payload, run);
    if (!(result instanceof Promise)) return report(result, run);
    const reported = result.then((settled) => report(settled, run));
    (run.pending ??= []).push(reported);
    return reported;
  };
}

function report(payload: Payload, run: ParseContext): Payload {
  for (const issue of payload.issues) {
    if (issue.thrown) run.fail?.(issue.thrown[0]);
    // Older versions do not say which values a discriminator may have.
    const union = issue.note && issue.inst?._zod;
    if (union) issue.options ??= [...(union.propValues?.[union.def.discriminator as string] ?? [])];
  }
  return payload;
}

/** Validates with a zod 4 schema, in one pass that is synchronous until a promise appears. */
export function zod4Validator(schema: object): (value: unknown) => Result | Promise<Result> {
  const { run: step, constr, def } = (copyOfZod4(schema) as unknown as Zod4)._zod;
  // Only its own zod knows its locale and error maps, so a stand-in hands it the issues to word.
  const standIn = new constr(def);
  standIn._zod.run = ({ value }) => value as Payload;
  const finish = (payload: Payload): Result | Promise<Result> =>
    payload.issues.length > 0 ? standIn['~standard'].validate(payload) : { value: payload.value };

  return (value) => {
    let thrown: [unknown] | undefined;
    const run: ParseContext = { async: true, fail: (error) => (thrown ??= [error]) };
    const result = step!({ value, issues: [] }, run);
    if (thrown) throw thrown[0];
    if (!run.pending) return finish(result as Payload);
    return new Promise((resolve, reject) => {
      run.fail = reject;
      awaitEach(run.pending!)
        .then(() => result)
        .then(finish)
        .then(resolve, reject);
    });
  };
}

/** Unlike `Promise.all`, it also waits for those that join the list meanwhile. */
async function awaitEach(promises: Promise<unknown>[]): Promise<void> {
  for (const promise of promises) await promise;
}

/** The description and other notes of a copy's original. Before 4.1.13 each zod kept its own. */
export function metadataOfZod4(copy: object): Definition | undefined {
  const original = originals.get(copy) ?? (copy as Zod4);
  // Newer versions bind a method on first use, which fails on a frozen schema.
  return Object.hasOwn(original, 'meta')
    ? original.meta!()
    : globalRegistry.get(original as unknown as $ZodType);
}

/** Whether a string has a pattern with a flag that changes its meaning. JSON Schema has no flags. */
export function hasFlaggedPattern(copy: object): boolean {
  const { def } = (copy as Zod4)._zod;
  const definitions = [def, ...((def.checks ?? []) as Zod4[]).map((check) => check._zod.def)];
  return definitions.some(({ pattern }) => pattern instanceof RegExp && changesMeaning(pattern));
}

export function partOfZod4(copy: object): Part {
  const { type, coerce, values, in: first } = (copy as Zod4)._zod.def;
  let classOwner = originals.get(copy);
  while (classOwner && !classOwner._zod.bag?.Class) classOwner = classOwner._zod.parent;
  return {
    type: type as string,
    coerces: !!coerce,
    preprocesses: (first as Zod4 | undefined)?._zod.def.type === 'transform',
    values: values as unknown[] | undefined,
    className: classOwner?._zod.bag?.Class?.name,
  };
}

// Zod 3

interface Zod3 extends StandardSchemaV1 {
  _def: Zod3Definition;
  _parse(input: { parent: { common: { async: boolean; issues: unknown[] } } }): unknown;
}

interface Zod3Definition {
  typeName?: string;
  description?: string;
  coerce?: boolean;
  value?: unknown;
  effect?: { type: string; refinement?: (value: unknown, context: object) => unknown };
  schema?: Zod3;
}

export const isZod3 = (value: unknown): boolean => !!(value as Partial<Zod3> | null)?._def;

/** The guarded copy of a zod 3 schema. */
export const copyOfZod3 = /* @__PURE__ */ memoize((schema: object): StandardSchemaV1 => {
  const Type = schema.constructor as new (definition: Definition) => Zod3;
  const copy = new Type(mapValues((schema as Zod3)._def, copyZod3Part));
  const parseWhole = copy._parse.bind(copy);
  const parse: Zod3['_parse'] = (input) =>
    input.parent.common.issues.length < MOST_ISSUES ? parseWhole(input) : { status: 'aborted' };
  // An object starts all its fields, awaits them in turn, and abandons the rest at a failure.
  copy._parse = (input) =>
    input.parent.common.async
      ? ignoreRejection(new Promise((resolve) => resolve(parse(input))))
      : parse(input);
  return copy;
});

function copyZod3Part(part: unknown, key?: string): unknown {
  const call = part as (...args: unknown[]) => object;
  if (key === 'shape') return () => mapValues(call(), (field) => copyZod3Part(field));
  if (key === 'getter') return () => copyOfZod3(call());
  if (key === 'effect') return mapValues(part as object, copyZod3Part);
  if (key === 'checks') return (part as object[]).map((check) => mapValues(check, thawed));
  // It learns that one of these is async by running it, and abandoning its promise.
  if (key === 'refinement' || key === 'transform')
    return (...args: unknown[]) => ignoreRejection(call(...args));
  if (part instanceof Map)
    return new Map(Array.from(part, ([tag, member]) => [tag, copyZod3Part(member)]));
  if (Array.isArray(part)) return part.map((item) => copyZod3Part(item));
  return isZod3(part) ? copyOfZod3(part as object) : part;
}

/** A preprocessor is described as the part that it feeds. */
export function partOfZod3(definition: object): Part & { description?: string } {
  const {
    typeName = '',
    description,
    coerce,
    value,
    effect,
    schema,
  } = definition as Zod3Definition;
  if (effect?.type === 'preprocess') {
    const fed = partOfZod3(schema!._def);
    return { ...fed, description: description ?? fed.description, preprocesses: true };
  }
  return {
    type: effect?.type ?? typeName.slice('Zod'.length).toLowerCase(),
    description,
    coerces: coerce,
    values: typeName === 'ZodLiteral' ? [value] : undefined,
    className: schema?._def.typeName === 'ZodAny' ? classNameOf(effect) : undefined,
  };
}

/** An `instanceof` is a refinement like any other: only its message gives it away. */
function classNameOf(effect: Zod3Definition['effect']): string | undefined {
  let message = '';
  const addIssue = (issue: { message?: string }): unknown => (message = issue.message ?? '');
  try {
    effect?.refinement?.(undefined, { addIssue, path: [] });
  } catch {
    return undefined;
  }
  return /^Input not instance of (.+)/.exec(message)?.[1];
}
