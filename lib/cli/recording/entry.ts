import * as z from 'zod/mini';
import { logEntry } from '../../protocol/host-shapes.js';
import { agent, anyValue, text } from '../../protocol/shapes.js';

/** `redact` may have removed or replaced any detail, and the entry still counts. */
const detail = <T extends z.ZodMiniType>(shape: T) => z.catch(z.optional(shape), undefined);

const error = detail(z.object({ code: detail(z.number()), message: detail(text), data: anyValue }));

const common = {
  at: z.number(),
  appId: text,
  principal: detail(z.object({ id: text, scopes: detail(z.array(text)) })),
};
const ofCall = { ...common, invocationId: text, actionName: detail(text) };

/** A line of a recording, after the first. */
export const entryShape = z.discriminatedUnion('type', [
  z.object({
    ...ofCall,
    type: z.literal('started'),
    actionName: text,
    input: anyValue,
    agent: detail(agent),
    /** Why the recording lacks some of the call's entries. */
    incomplete: detail(text),
  }),
  z.object({
    ...ofCall,
    type: z.literal('progress'),
    percent: detail(z.number()),
    message: detail(text),
    data: anyValue,
  }),
  z.object({
    ...ofCall,
    type: z.literal('log'),
    level: detail(logEntry.shape.level),
    message: detail(text),
    meta: anyValue,
  }),
  z.object({
    ...ofCall,
    type: z.literal('question'),
    questionId: text,
    kind: z.enum(['sample', 'elicit']),
    request: detail(
      z.object({
        prompt: detail(text),
        question: detail(text),
        schema: anyValue,
        maxTokens: detail(z.number()),
        url: detail(text),
      }),
    ),
  }),
  z.object({ ...ofCall, type: z.literal('answer'), questionId: text, answer: anyValue, error }),
  z.object({
    ...ofCall,
    type: z.literal('settled'),
    outcome: z.enum(['succeeded', 'failed', 'cancelled', 'timeout', 'closed']),
    output: anyValue,
    isToolResult: detail(z.boolean()),
    error,
    thrown: error,
  }),
  z.object({
    ...common,
    type: z.literal('read'),
    resourceName: text,
    template: detail(z.object({ uri: text, params: z.record(text, text) })),
    value: anyValue,
    error,
  }),
]);

export type Entry = z.infer<typeof entryShape>;
export type EntryOf<T extends Entry['type']> = Extract<Entry, { type: T }>;
export type RecordedError = NonNullable<EntryOf<'settled'>['error']>;
