import type { StandardSchemaV1 } from '@standard-schema/spec';
import { map } from 'rxjs';
import { ensure, handlerError } from '../../protocol/errors.js';
import { isRecord } from '../../protocol/json-values.js';
import type { JsonSchema } from '../../protocol/shapes.js';
import { withObjectRoot } from '../../schema/object-root.js';
import type { ActionContext } from '../context/action-context.js';
import type { HandlerResult } from '../running/result.js';
import type { Middleware } from './action.js';
import type { PromptDescriptor } from './app-handle.js';
import type { Completions } from './completion.js';
import {
  defined,
  ensureName,
  ensureOptionalFunctions,
  readInputDefinition,
  type InputDefinition,
  type InputOf,
} from './definition.js';
import { presentationOf, readPresentation, type Described } from './presentation.js';
import { ensureRestriction, type Restricted } from './principal.js';

/** One message of a prompt. Its content is a text, a data URL, or an embedded resource. */
export interface PromptMessage {
  readonly role: 'user' | 'assistant';
  readonly content: string | { uri: string; mimeType?: string; text: string };
}

type PromptResult = HandlerResult<string | readonly PromptMessage[]>;

interface PromptSettings extends Restricted, Described {
  /** Letters, digits, `_` and `-`. */
  readonly name: string;
  readonly description?: string;
  readonly complete?: Completions;
}

/** What `prompt()` takes. */
export interface PromptOptions<Input extends InputDefinition> extends PromptSettings {
  /** The prompt's arguments, as for an action. */
  readonly input?: Input;
  /** Gives the user's text, or a list of messages. */
  readonly handler: (input: InputOf<Input>, ctx: ActionContext) => PromptResult;
}

/** A prompt, as a plain value. Register it with an app. */
export interface Prompt<Input = never> extends PromptSettings {
  readonly kind: 'prompt';
  readonly input?: StandardSchemaV1;
  readonly inputSchema?: JsonSchema;
  readonly handler: (input: Input, ctx: ActionContext) => PromptResult;
  /** Turns what the handler gives into a list of messages. */
  readonly use: readonly Middleware[];
}

/**
 * Defines a message template that a user picks in an MCP client. Only MCP serves prompts.
 *
 * ```ts
 * const review = prompt({
 *   name: 'review',
 *   input: z.object({ id: z.string() }),
 *   handler: ({ id }) => `Review order ${id}`,
 * });
 * ```
 */
export function prompt<Input extends InputDefinition = undefined>(
  options: PromptOptions<Input>,
): Prompt<InputOf<Input>> {
  const { name, input, handler, complete } = options;
  const label = `Prompt ${JSON.stringify(name)}`;
  ensureName(label, name);
  ensure(typeof handler === 'function', label, 'handler must be a function');
  ensureOptionalFunctions(label, { ...complete });
  ensureRestriction(label, options);
  return defined({
    ...options,
    ...readPresentation(label, options),
    input: undefined,
    ...readInputDefinition(label, input),
    kind: 'prompt',
    use: [(_, next) => next().pipe(map(toMessages))] satisfies Middleware[],
  });
}

export const describePrompt = (prompt: Prompt): PromptDescriptor => ({
  name: prompt.name,
  description: prompt.description ?? '',
  inputSchema: prompt.inputSchema ?? withObjectRoot(),
  ...presentationOf(prompt),
});

function isMessage(message: unknown): message is PromptMessage {
  const { role, content } = isRecord(message) ? message : ({} as Record<string, unknown>);
  const isResource =
    isRecord(content) && typeof content.uri === 'string' && typeof content.text === 'string';
  return (role === 'user' || role === 'assistant') && (typeof content === 'string' || isResource);
}

function toMessages(output: unknown): PromptMessage[] {
  if (typeof output === 'string') return [{ role: 'user', content: output }];
  if (Array.isArray(output) && output.every(isMessage)) return output;
  throw handlerError(
    "A prompt must give a text, or a list of { role, content } whose role is 'user' or 'assistant'",
  );
}
