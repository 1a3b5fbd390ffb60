import { ENTRY_PROVIDER_WATERMARK } from './nest-internals.js';

/** What a decorator says of a method. */
export interface MethodMark {
  readonly kind: 'action' | 'resource' | 'prompt';
  readonly options: object;
}

// The mark is kept on the function, as Nest's guards are. So an overriding method cannot keep the
// mark and lose its guards.
const MARKS = Symbol.for('tesseron-rx.nest.marks');

export const marksOf = (method: object): readonly MethodMark[] =>
  (Reflect.getMetadata(MARKS, method) as MethodMark[] | undefined) ?? [];

export const marking =
  (kind: MethodMark['kind'], options: object) =>
  (prototype: object, key: string, descriptor?: { value?: unknown }): void => {
    const method = descriptor?.value;
    if (typeof method !== 'function' || typeof prototype === 'function')
      throw new TypeError(`${String(key)}: only a method of an instance can be an agent's ${kind}`);
    Reflect.defineMetadata(MARKS, [...marksOf(method), { kind, options }], method);
    // Nest builds a request-scoped global guard only for controllers and for such providers.
    Reflect.defineMetadata(ENTRY_PROVIDER_WATERMARK, true, prototype.constructor);
  };
