import { identity, isObservable } from 'rxjs';
import { handlerError } from '../../protocol/errors.js';
import { jsonOf, tagOf } from '../../protocol/json-values.js';
import { messageOf } from '../../protocol/message-of.js';
import { isThenable } from '../../util/operators/contain.js';
import { ignoreRejection } from '../../util/ignore-rejection.js';
import { isPullStream } from '../running/pull-streams.js';

/** Says what is wrong with the value at hand, in the runtime's own words. */
class Uncarried extends Error {}

/** What JSON would silently turn into `{}` or into garbage. */
function uncarriedKind(value: object, tag: string): string | undefined {
  if (ArrayBuffer.isView(value) || /^((Shared)?ArrayBuffer|Blob|File)$/.test(tag))
    return `bytes (${tag})`;
  if (isThenable(ignoreRejection(value))) return 'a Promise';
  if (isObservable(value)) return 'an Observable';
  if (isPullStream(value)) return 'a stream';
  if (/^(Response|Headers|URLSearchParams|FormData|RegExp)$/.test(tag)) return `a ${tag}`;
  return /(Iterator( Helper)?|^Generator)$/.test(tag) ? 'an iterator' : undefined;
}

/** The fields or items that stand for an object which is no plain one. */
function contentOf(value: object): object {
  const tag = tagOf(value);
  if (tag === 'Set') return [...(value as Set<unknown>)];
  if (tag === 'Map') {
    const map = value as Map<string, unknown>;
    const fields = Object.fromEntries(map);
    const hasPlainKeys = [...map.keys()].every((key) => typeof key !== 'object');
    if (hasPlainKeys && Object.keys(fields).length === map.size) return fields;
    throw new Uncarried('is a Map whose keys are not distinct texts or numbers');
  }
  const kind = uncarriedKind(value, tag);
  if (kind) throw new Uncarried(`is ${kind}, which JSON cannot carry`);
  return value;
}

const isPlain = (value: object): boolean =>
  Array.isArray(value) || Object.getPrototypeOf(value) === Object.prototype;

const isError = (value: unknown): value is Error =>
  value instanceof Error || (!isPlain(value as object) && tagOf(value) === 'Error');

/**
 * An Error is sent without its other fields and its `toJSON`, which may hold a failed request with
 * its credentials.
 */
function errorFields(error: Error): object {
  const { name, message, code } = error as Error & { code?: unknown };
  const hasCode = typeof code === 'string' || Number.isFinite(code);
  return { name: String(name), message: String(message), ...(hasCode && { code }) };
}

/** JSON would write `null` for `NaN`, for the infinities and for an invalid Date. */
function scalarOf(value: unknown, json: unknown): unknown {
  if (typeof json === 'number' && !Number.isFinite(json)) return String(json);
  return json === null && tagOf(value) === 'Date' ? 'Invalid Date' : value;
}

/**
 * A value that `JSON.stringify` carries whole: a Map becomes an object, a Set an array, and an
 * Error the name, message and code of what `shown` gives for it. Only what changes is copied, and
 * `toJSON` wins. What JSON cannot carry throws -32005, naming its path in `what`.
 */
export function toJsonValue(
  root: unknown,
  what: string,
  nesting: number,
  shown: (error: Error) => Error = identity,
): unknown {
  const path: (string | number)[] = [];
  const ancestors: unknown[] = [];

  function visit(value: unknown): unknown {
    if (value === null || (typeof value !== 'object' && typeof value !== 'bigint'))
      return scalarOf(value, value);
    if (isError(value)) return errorFields(shown(value));
    const json = jsonOf(value);
    if (typeof json === 'bigint') throw new Uncarried('is a BigInt, which JSON cannot carry');
    if (typeof json !== 'object' || json === null) return scalarOf(value, json);
    if (isError(json)) return errorFields(shown(json));
    if (ancestors.push(value) > nesting) throw new Uncarried('is too deep');
    const parts = isPlain(json) ? json : contentOf(json);
    const converted = visitParts(parts as Record<string, unknown>);
    ancestors.pop();
    return converted === json ? value : converted;
  }

  function visitParts(parts: Record<string, unknown>): object {
    let copy: Record<string, unknown> | undefined;
    for (const key of Array.isArray(parts) ? parts.keys() : Object.keys(parts)) {
      path.push(key);
      const part = parts[key];
      const converted = visit(part);
      path.pop();
      if (Object.is(converted, part)) continue;
      copy ??= (Array.isArray(parts) ? [...parts] : { ...parts }) as Record<string, unknown>;
      copy[key] = converted;
    }
    return copy ?? parts;
  }

  function explain(error: unknown): Error {
    const refusal = (problem: string): Error => handlerError(`Cannot send ${what}: ${problem}`);
    // A cycle is looked for only once a value is too deep, which spares every other value that
    // search.
    const repeated = ancestors.findIndex((value, depth) => ancestors.indexOf(value) < depth);
    if (repeated >= 0) return refusal(`${path.slice(0, repeated).join('.')} is circular`);
    if (ancestors.length > nesting)
      return refusal(`it is nested too deep: limits.nesting is ${nesting}`);
    const where = path.join('.') || 'it';
    if (error instanceof Uncarried) return refusal(`${where} ${error.message}`);
    // A getter's or a `toJSON`'s own words are the app's, and so may have to be masked.
    return new Error(`Cannot send ${what}: reading ${where} threw: ${messageOf(error)}`, {
      cause: error,
    });
  }

  try {
    return visit(root);
  } catch (error) {
    throw explain(error);
  }
}
