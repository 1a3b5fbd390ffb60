import type { StandardSchemaV1 } from '@standard-schema/spec';
import type { Observable } from 'rxjs';
import type { PullStream } from '../running/pull-streams.js';
import type { ToolResult } from './tool-result.js';

/** What a handler's result comes to: the value of a Promise, and the last value of a stream. */
type LastValueOf<Result> =
  Result extends Observable<infer Value>
    ? Value
    : Result extends PromiseLike<infer Promised>
      ? LastValueOf<Promised>
      : Result extends PullStream<infer Value>
        ? Value extends Uint8Array
          ? string
          : Value
        : Result;

type Dropped = undefined | void | symbol | ((...args: never[]) => unknown);

type JsonFields<T> = {
  [Key in keyof T as Key extends symbol ? never : [T[Key]] extends [Dropped] ? never : Key]:
    Json<Exclude<T[Key], Dropped>> | Extract<T[Key], undefined>;
};

/** A value after its trip through JSON, in which a Date is a string and a Set an array. */
export type Json<T> = unknown extends T
  ? T
  : T extends string | number | boolean | null
    ? T
    : T extends Dropped
      ? null
      : T extends Error
        ? { name: string; message: string; code?: string | number }
        : T extends { toJSON(): infer Value }
          ? Json<Value>
          : T extends ReadonlyMap<unknown, infer Value>
            ? Record<string, Json<Value>>
            : T extends ReadonlySet<infer Item>
              ? Json<Item>[]
              : T extends readonly unknown[]
                ? { [Index in keyof T]: Json<T[Index]> }
                : JsonFields<T>;

/** An action's input as a client gives it, so a field with a default is optional. */
export type WireInput<Input> = Input extends StandardSchemaV1
  ? Json<StandardSchemaV1.InferInput<Input>>
  : Input extends undefined
    ? Record<string, never>
    : Record<string, unknown>;

/** An action's output as a client gets it. */
export type WireOutput<Output, Result> = Output extends StandardSchemaV1
  ? Json<StandardSchemaV1.InferOutput<Output> | Extract<LastValueOf<Result>, ToolResult<unknown>>>
  : Json<LastValueOf<Result>>;
