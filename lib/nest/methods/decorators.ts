import type { StandardSchemaV1 } from '@standard-schema/spec';
import type { ActionOptions, ContextOf, TaskDefinition } from '../../core/app/action.js';
import type { InputDefinition, InputOf } from '../../core/app/definition.js';
import type { PromptMessage, PromptOptions } from '../../core/app/prompt.js';
import type { ActionContext } from '../../core/context/action-context.js';
import type { ResourceOptions, ResourceReader } from '../../core/resources/resource.js';
import type { HandlerResult } from '../../core/running/result.js';
import { marking } from './marks.js';

type Schema = StandardSchemaV1 | undefined;

/* eslint-disable @typescript-eslint/no-explicit-any -- These types are the method's to choose. */
type Method<First, Second, Result> = (first: First, second: Second, ...decorated: any[]) => Result;

/** With no validator to say otherwise, the input is what the method declares, such as a DTO. */
type MethodInput<Input> = Input extends StandardSchemaV1 ? InputOf<Input> : any;

/** A method may name the variables of its template. */
type Reader = Omit<ResourceReader, 'params'> & { readonly params: any };
/* eslint-enable @typescript-eslint/no-explicit-any */

/** A decorator that compiles only on a method whose type fits `Expected`. */
type DecoratorOf<Expected> = <Actual extends Expected>(
  prototype: object,
  key: string,
  descriptor: TypedPropertyDescriptor<Actual>,
) => void;

interface Named {
  /** Default: the method's name. */
  readonly name?: string;
}

/** What `@AgentAction()` takes: the options of `action()`, with the method as the handler. */
export interface AgentActionOptions<Input extends InputDefinition = undefined>
  extends
    Named,
    Omit<
      ActionOptions<Input, Schema, boolean, unknown, string, TaskDefinition>,
      'name' | 'handler'
    > {}

/** What `@AgentResource()` takes: the options of `resource()`, with the method as the source. */
export interface AgentResourceOptions
  extends
    Named,
    Omit<ResourceOptions<unknown>, 'name' | 'source' | 'sourceFor' | 'read' | 'readFor'> {}

/** What `@AgentPrompt()` takes: the options of `prompt()`, with the method as the handler. */
export interface AgentPromptOptions<Input extends InputDefinition = undefined>
  extends Named, Omit<PromptOptions<Input>, 'name' | 'handler'> {}

// These uses are inline code: in a fenced block, editors take a decorator for a JSDoc tag.

/**
 * Offers a provider's method as an action. It gets `(input, ctx)`, and runs under Nest's guards,
 * pipes, interceptors and exception filters.
 *
 * `@AgentAction({ input: OrderId }) refund({ id }: { id: string }, ctx: ActionContext) { … }`
 */
export function AgentAction<
  Input extends InputDefinition = undefined,
  Task extends TaskDefinition = undefined,
>(
  options: AgentActionOptions<Input> & { readonly task?: Task } = {},
): DecoratorOf<Method<MethodInput<Input>, ContextOf<Task>, unknown>> {
  return marking('action', options);
}

/**
 * Offers a provider's method as a resource. It gets `{ principal, params }` for each read and each
 * watch. An Observable makes the resource live, and its first value serves a read.
 *
 * `@AgentResource({ uri: 'orders://mine' }) mine({ principal }: { principal?: Principal }) { … }`
 */
export function AgentResource(
  options: AgentResourceOptions = {},
): DecoratorOf<Method<Reader, never, unknown>> {
  return marking('resource', options);
}

/**
 * Offers a provider's method as a prompt. It gets `(input, ctx)`, and gives a text or messages.
 *
 * `@AgentPrompt({ input: OrderId }) review({ id }: { id: string }) { … }`
 */
export function AgentPrompt<Input extends InputDefinition = undefined>(
  options: AgentPromptOptions<Input> = {},
): DecoratorOf<Method<MethodInput<Input>, ActionContext, HandlerResult<string | Messages>>> {
  return marking('prompt', options);
}

/** A method's `role: 'user'` widens to `string`, since a decorator gives it no expected type. */
type Messages = readonly (Omit<PromptMessage, 'role'> & { readonly role: string })[];
