import type { StandardSchemaV1 } from '@standard-schema/spec';
import type { Observable } from 'rxjs';
import { ensure } from '../../protocol/errors.js';
import type { ActionDescriptor, Annotations } from '../../protocol/host-shapes.js';
import { withoutUndefined } from '../../protocol/json-values.js';
import type { JsonSchema } from '../../protocol/shapes.js';
import { withObjectRoot } from '../../schema/object-root.js';
import type { ActionContext, TaskContext } from '../context/action-context.js';
import type { Concurrency } from '../call/policies.js';
import { readTask, TASK_TIMEOUT_MS, type TaskOptions, type TaskSettings } from '../context/task.js';
import type { AnyResult, HandlerResult } from '../running/result.js';
import {
  defined,
  ensureName,
  ensureOptionalFunctions,
  readInputDefinition,
  readOutput,
  type InputDefinition,
  type InputOf,
} from './definition.js';
import { presentationOf, readPresentation, type Described } from './presentation.js';
import { ensureRestriction, type Restricted } from './principal.js';
import type { ToolResult } from './tool-result.js';
import type { WireInput, WireOutput } from './wire-types.js';

/** A validated call, as middleware sees it. */
export interface MiddlewareCall {
  readonly action: Action;
  readonly input: unknown;
  readonly ctx: ActionContext;
}

/** Wraps a call. `next()` is cold: each subscription runs the rest, and emits its one output. */
export type Middleware = (
  call: MiddlewareCall,
  next: () => Observable<unknown>,
) => Observable<unknown>;

/** A falsy value is allowed, so that a list can hold `isProduction && audit`. */
export type OptionalMiddleware = Middleware | undefined | null | false;

export const isOptionalMiddleware = (value: unknown): value is OptionalMiddleware =>
  !value || typeof value === 'function';

interface ActionSettings<Name extends string = string> extends Restricted, Described {
  /** Letters, digits, `_` and `-`. Through the gateway, the tool is `APP_ID__NAME`. */
  readonly name: Name;
  /** Tells the agent what the action does, and when to use it. */
  readonly description?: string;
  readonly annotations?: Annotations;
  /** Default: a minute, or an hour for a task, not counting waits for the user. May be `Infinity`. */
  readonly timeoutMs?: number;
  /** What a call does while another is running. Default: `'merge'`. */
  readonly concurrency?: Concurrency;
}

type Schema = StandardSchemaV1 | undefined;
type OutputOf<S extends Schema, Strict> = S extends StandardSchemaV1
  ? Strict extends true
    ? StandardSchemaV1.InferInput<S>
    : StandardSchemaV1.InferOutput<S>
  : unknown;

/**
 * This type also takes any value, because TypeScript may infer it for a generic operator in a
 * handler.
 */
type Literal = '' | 0 | boolean | Literal[] | { [key: string]: Literal } | AnyValue;
type AnyValue = NonNullable<unknown> | null | undefined;

/**
 * This type always ends up as `never`. While `T` is inferred, it keeps a literal such as `'on'`
 * from widening to `string`.
 */
type KeepLiterals<T> = [T] extends [never] ? HandlerResult<Literal> : never;

export type TaskDefinition = boolean | TaskOptions<Schema> | undefined;

export type ContextOf<Task> = Task extends { checkpoint: infer Checkpoint extends StandardSchemaV1 }
  ? TaskContext<StandardSchemaV1.InferOutput<Checkpoint>, StandardSchemaV1.InferInput<Checkpoint>>
  : Task extends true | object
    ? TaskContext<undefined, never>
    : ActionContext;

/** What `action()` takes. The schemas decide the types of the handler. */
export interface ActionOptions<
  Input extends InputDefinition,
  Output extends Schema,
  Strict extends boolean,
  Result,
  Name extends string = string,
  Task extends TaskDefinition = undefined,
> extends ActionSettings<Name> {
  /** A validator or a plain JSON Schema, enforced and published. Its root must be an object. */
  readonly input?: Input;
  /** Published as JSON Schema. The fields that it forbids are never sent. */
  readonly output?: Output;
  /** Sends the output as `output` parses it, or fails with -32005. */
  readonly strictOutput?: Strict;
  /** Publishes `output` as MCP's `outputSchema`, and implies `strictOutput`. */
  readonly publishOutput?: Strict;
  /** Lets a call outlive its request and, with a `checkpoint`, its server. */
  readonly task?: Task;
  /** Narrows `concurrency` to the calls of one key. */
  readonly concurrencyKey?: (input: InputOf<Input>, ctx: ActionContext) => string;
  /** Middleware, outermost first, inside that of `app.use`. Falsy entries are skipped. */
  readonly use?: readonly OptionalMiddleware[];
  /** Of a stream, the last value is the output, once it completes. */
  readonly handler: (input: InputOf<Input>, ctx: ContextOf<Task>) => Result | KeepLiterals<Output>;
}

/** Where a framework puts the checks that a task must pass before it is stored. */
export const GUARDS = Symbol.for('tesseron-rx.guards');
/** Where a descriptor keeps what only the app's own server is to know. No wire carries a symbol. */
export const TASK = Symbol.for('tesseron-rx.task');

export type LocalDescriptor = ActionDescriptor & { readonly [TASK]?: TaskSettings };

/**
 * An action, as a plain value. Register it with an app, or call its `handler` in a test. `Input`
 * and `Output` are as a client sends and gets them.
 */
export interface Action<
  Name extends string = string,
  Input = unknown,
  Output = unknown,
  Handler = (input: never, ctx: never) => unknown,
> extends ActionSettings<Name> {
  readonly kind: 'action';
  readonly input?: StandardSchemaV1;
  readonly output?: StandardSchemaV1;
  readonly strictOutput: boolean;
  readonly publishOutput?: boolean;
  readonly task?: TaskSettings | undefined;
  readonly concurrency: Concurrency;
  readonly concurrencyKey?: (input: never, ctx: ActionContext) => string;
  readonly use: readonly Middleware[];
  /** Undefined if there is no validator, or if it cannot describe itself. */
  readonly inputSchema?: JsonSchema;
  readonly outputSchema?: JsonSchema;
  readonly handler: Handler;
  readonly [GUARDS]?: (input: unknown, ctx: ActionContext) => unknown;
  /** Only a type, from which clients infer theirs. */
  readonly '~wire'?: { readonly input: Input; readonly output: Output };
}

const CONCURRENCIES: readonly Concurrency[] = ['merge', 'concat', 'switch', 'exhaust'];

/** JSON has no `Infinity`. This is 23 days, and leaves a gateway's timer room for its margin. */
const ENDLESS_TIMEOUT_MS = 2_000_000_000;

/**
 * Defines something that an agent can do. It throws at once if an agent could not use it.
 *
 * ```ts
 * const addTodo = action({
 *   name: 'addTodo',
 *   input: z.object({ text: z.string() }),
 *   handler: ({ text }) => http.post('/todos', { text }),
 * });
 * ```
 */
export function action<
  Input extends InputDefinition = undefined,
  Output extends Schema = undefined,
  Strict extends boolean = false,
  Result extends AnyResult<OutputOf<Output, Strict> | ToolResult<OutputOf<Output, Strict>>> =
    HandlerResult<OutputOf<Output, Strict>>,
  Name extends string = string,
  Task extends TaskDefinition = undefined,
>(
  options: ActionOptions<Input, Output, Strict, Result, Name, Task>,
): Action<
  Name,
  WireInput<Input>,
  WireOutput<Output, Result>,
  (input: InputOf<Input>, ctx: ContextOf<Task>) => Result
> {
  const { name, output, timeoutMs, handler, concurrencyKey, publishOutput } = options;
  const { concurrency = 'merge', use = [] } = options;
  const label = `Action ${JSON.stringify(name)}`;
  const strictOutput = !!(options.strictOutput || publishOutput);
  const task = readTask(label, options.task);
  ensureName(label, name);
  ensure(typeof handler === 'function', label, 'handler must be a function');
  ensureOptionalFunctions(label, { concurrencyKey });
  ensureRestriction(label, options);
  for (const [hint, value] of Object.entries(options.annotations ?? {}))
    ensure(typeof (value ?? false) === 'boolean', label, `annotations.${hint} must be a boolean`);
  const isDuration = timeoutMs === undefined || (typeof timeoutMs === 'number' && timeoutMs > 0);
  ensure(isDuration, label, 'timeoutMs must be a positive number');
  const policies = CONCURRENCIES.join(', ');
  ensure(CONCURRENCIES.includes(concurrency), label, `concurrency must be one of ${policies}`);
  ensure(!concurrencyKey || concurrency !== 'merge', label, 'concurrencyKey needs a concurrency');
  const outputSchema = readOutput(label, output);
  ensure(!publishOutput || outputSchema, label, 'publishOutput needs an output with a JSON Schema');
  ensure(!strictOutput || output, label, 'strictOutput needs an output schema');
  ensure(
    Array.isArray(use) && use.every(isOptionalMiddleware),
    label,
    'use must be a list of middleware',
  );
  return defined({
    ...options,
    ...readInputDefinition(label, options.input),
    ...readPresentation(label, options),
    ...(task && { timeoutMs: timeoutMs ?? TASK_TIMEOUT_MS }),
    kind: 'action',
    task,
    strictOutput,
    concurrency,
    use: use.filter((middleware) => !!middleware),
    outputSchema,
  }) as never;
}

export const isConsequential = (annotations: Annotations | undefined): boolean =>
  !!(annotations?.destructive || annotations?.requiresConfirmation);

export function describeAction(action: Action): LocalDescriptor {
  const { name, description, inputSchema, outputSchema, annotations, timeoutMs, task } = action;
  const descriptor = withoutUndefined({
    name,
    description: description ?? '',
    inputSchema: inputSchema ?? withObjectRoot(),
    outputSchema,
    annotations,
    timeoutMs: timeoutMs === Infinity ? ENDLESS_TIMEOUT_MS : timeoutMs,
    publishOutput: action.publishOutput || undefined,
  });
  return { ...descriptor, ...presentationOf(action), ...(task && { [TASK]: task }) };
}
