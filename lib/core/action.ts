import type { StandardSchemaV1 } from '@standard-schema/spec';
import type { Observable } from 'rxjs';
import { ensure } from '../protocol/errors.js';
import { withoutUndefined } from '../protocol/json-values.js';
import type { ActionDescriptor, Annotations } from '../protocol/host-shapes.js';
import type { JsonSchema } from '../protocol/shapes.js';
import { toJsonSchema } from '../schema/json-schema.js';
import { withObjectRoot } from '../schema/object-root.js';
import type { ActionContext } from './action-context.js';
import { checked } from './definition.js';
import type { Concurrency } from '../host/lane.js';
import type { HandlerResult } from '../host/result.js';

/** A validated call, as middleware sees it. */
export interface MiddlewareCall {
  readonly action: Action;
  readonly input: unknown;
  readonly ctx: ActionContext;
}

/** Wraps a call. `next()` is cold: each subscription runs the rest of the chain, and emits its one output. */
export type Middleware = (
  call: MiddlewareCall,
  next: () => Observable<unknown>,
) => Observable<unknown>;

interface ActionSettings {
  /** Letters, digits, `_` and `-`. The agent sees the tool `APP_ID__NAME`. */
  readonly name: string;
  /** Tells the agent what the action does, and when to use it. */
  readonly description?: string;
  readonly annotations?: Annotations;
  /** Default: 60,000. `Infinity` turns the deadline off. */
  readonly timeoutMs?: number;
  /** What a call does while another is running. Default: `'merge'`. */
  readonly concurrency?: Concurrency;
  /** Middleware for this action, outermost first. It runs inside that of `app.use`. */
  readonly use?: readonly Middleware[];
}

type Schema = StandardSchemaV1 | undefined;
type InputOf<S extends Schema> = S extends StandardSchemaV1
  ? StandardSchemaV1.InferOutput<S>
  : Record<string, unknown>;
type OutputOf<S extends Schema, Strict> = S extends StandardSchemaV1
  ? Strict extends true
    ? StandardSchemaV1.InferInput<S>
    : StandardSchemaV1.InferOutput<S>
  : unknown;

type Literal = '' | 0 | boolean | Literal[] | { [key: string]: Literal };

/** Always `never` in the end. While `T` is being inferred, it keeps TypeScript from widening a handler's `'on'` to `string`. */
type KeepLiterals<T> = [T] extends [never] ? HandlerResult<Literal> : never;

/** What `action()` takes. The schemas decide the types of the handler. */
export interface ActionOptions<
  Input extends Schema,
  Output extends Schema,
  Strict extends boolean,
  Result,
> extends ActionSettings {
  /** Validates the input, and is published as JSON Schema. Its root must be an object. */
  readonly input?: Input;
  /** Published as JSON Schema, and enforced only with `strictOutput`. */
  readonly output?: Output;
  /** Sends the output as `output` parses it, or fails with -32005. */
  readonly strictOutput?: Strict;
  /** Of an Observable, the last value is the output, once it completes. */
  readonly handler: (input: InputOf<Input>, ctx: ActionContext) => Result | KeepLiterals<Output>;
}

/** An action, as a plain value. Register it with an app, or call its `handler` in a test. */
export interface Action<Input = never, Result = unknown> extends ActionSettings {
  readonly kind: 'action';
  readonly input?: StandardSchemaV1;
  readonly output?: StandardSchemaV1;
  readonly strictOutput: boolean;
  readonly concurrency: Concurrency;
  readonly use: readonly Middleware[];
  /** Undefined if there is no validator, or if it cannot describe itself. */
  readonly inputSchema?: JsonSchema;
  readonly outputSchema?: JsonSchema;
  readonly handler: (input: Input, ctx: ActionContext) => Result;
}

const CONCURRENCIES: readonly Concurrency[] = ['merge', 'concat', 'switch', 'exhaust'];

/** JSON has no `Infinity`. This is 23 days, and leaves a gateway's timer room for its own margin. */
const ENDLESS_TIMEOUT_MS = 2_000_000_000;

/** Defines something that an agent can do. It throws at once if an agent could not use the definition. */
export function action<
  Input extends Schema = undefined,
  Output extends Schema = undefined,
  Strict extends boolean = false,
  Result extends HandlerResult<OutputOf<Output, Strict>> = HandlerResult<OutputOf<Output, Strict>>,
>(options: ActionOptions<Input, Output, Strict, Result>): Action<InputOf<Input>, Result> {
  const {
    name,
    input,
    output,
    timeoutMs,
    handler,
    strictOutput = false,
    concurrency = 'merge',
    use = [],
  } = options;
  const label = `Action ${JSON.stringify(name)}`;
  ensure(
    typeof name === 'string' && /^[\w-]+$/.test(name),
    label,
    'name must match ^[A-Za-z0-9_-]+$',
  );
  ensure(typeof handler === 'function', label, 'handler must be a function');
  ensure(
    timeoutMs === undefined || (typeof timeoutMs === 'number' && timeoutMs > 0),
    label,
    'timeoutMs must be a positive number',
  );
  ensure(
    CONCURRENCIES.includes(concurrency),
    label,
    `concurrency must be one of ${CONCURRENCIES.join(', ')}`,
  );
  ensure(!strictOutput || output, label, 'strictOutput needs an output schema');
  const inputSchema = checked(label, 'input', () => {
    const described = input && toJsonSchema(input, 'input');
    return described && withObjectRoot(described);
  });
  const outputSchema = checked(label, 'output', () => output && toJsonSchema(output, 'output'));
  const defined = {
    ...options,
    kind: 'action',
    strictOutput,
    concurrency,
    use,
    inputSchema,
    outputSchema,
  };
  return defined as Action<InputOf<Input>, Result>;
}

export function describeAction({
  name,
  description,
  inputSchema,
  outputSchema,
  annotations,
  timeoutMs,
}: Action): ActionDescriptor {
  return withoutUndefined({
    name,
    description: description ?? '',
    inputSchema: inputSchema ?? withObjectRoot(),
    outputSchema,
    annotations,
    timeoutMs: timeoutMs === Infinity ? ENDLESS_TIMEOUT_MS : timeoutMs,
  });
}
