import { META } from '../mcp/messages.js';
import { ensure } from '../protocol/errors.js';
import { notificationFrame, requestFrame, resultFrame, type Frame } from '../protocol/frames.js';
import { toToolResult } from '../tools/results/tool-result.js';
import { Reply } from './agent-frames.js';
import { error } from './host-frames.js';
import { asExpected } from './matchers.js';
import { DEFAULT_ID, type Addressed } from './wire.js';

/** Under `assertFrames`, it stands for a part that a builder was not given. */
const ANYTHING = { asymmetricMatch: () => true, toAsymmetricMatcher: () => 'anything' };

const request = (method: string, params: object = {}, { id = DEFAULT_ID }: Addressed = {}): Frame =>
  requestFrame(id, method, params);
const response = (result: unknown, { id = DEFAULT_ID }: Addressed = {}): Frame =>
  asExpected(resultFrame(id, result));
const sent = (method: string, params: object): Frame =>
  asExpected(notificationFrame(method, params));

/** A text that holds these words. */
const holding = (words: string): object => ({
  asymmetricMatch: (text: unknown) => String(text).includes(words),
  toAsymmetricMatcher: () => `a text with ${JSON.stringify(words)}`,
});

/**
 * The frames of MCP, for `marbleMcp`. Each takes an `id`, for a test that has several requests.
 *
 * ```ts
 * const client$ = hot('c-y', { c: mcp.call('refund'), y: mcp.accept() });
 * expectObservable(marbleMcp(app, client$, { era: 2025 })).toBe('q-r', {
 *   q: mcp.elicitation('Refund it?'),
 *   r: mcp.result({ refunded: true }),
 * });
 * ```
 */
export const mcp = {
  /** The client calls a tool, and wants its progress unless `progress` is false. */
  call(
    name: string,
    input: unknown = {},
    { id = DEFAULT_ID, progress = true }: Addressed & { progress?: boolean } = {},
  ): Frame {
    return request(
      'tools/call',
      { name, arguments: input, ...(progress && { _meta: { progressToken: id } }) },
      { id },
    );
  },
  /** The client gets a prompt. */
  prompt: (name: string, args: object = {}, addressed?: Addressed): Frame =>
    request('prompts/get', { name, arguments: args }, addressed),
  /** The client reads a resource. */
  read: (uri: string, addressed?: Addressed): Frame =>
    request('resources/read', { uri }, addressed),
  /** The client watches a resource. In 2026 that is a listen, which `cancel` ends. */
  subscribe: (uri: string, addressed?: Addressed): Frame =>
    request('resources/subscribe', { uri }, addressed),
  /** The client sends any other request. */
  request,
  /** The client cancels a request. */
  cancel: ({ id = DEFAULT_ID }: Addressed = {}): Frame =>
    notificationFrame('notifications/cancelled', { requestId: id }),
  /** The user confirms, or submits a form. */
  accept: (content: object = {}, { id }: Addressed = {}): Reply =>
    new Reply({ result: { action: 'accept', content } }, id),
  /** The user says no. */
  decline: ({ id }: Addressed = {}): Reply => new Reply({ result: { action: 'decline' } }, id),
  /** The user closes the question without an answer. */
  dismiss: ({ id }: Addressed = {}): Reply => new Reply({ result: { action: 'cancel' } }, id),
  /** The model answers. */
  sampled: (text: string, { id }: Addressed = {}): Reply =>
    new Reply(
      { result: { model: 'test', role: 'assistant', content: { type: 'text', text } } },
      id,
    ),

  /** A tool's result for this output, with the notes that the model is to be shown. */
  result: (output: unknown = null, { id, notes }: Addressed & { notes?: string[] } = {}): Frame =>
    response(toToolResult(output, { notes }), { id }),
  /** A tool's failure, whose text holds these words. */
  toolError: (words = '', addressed?: Addressed): Frame =>
    response({ isError: true, content: [{ type: 'text', text: holding(words) }] }, addressed),
  /** The result of any other request. */
  response,
  /** A JSON-RPC error. */
  error,
  /** A progress report. MCP's figure has to rise, so a report that repeats one is 0.000001 higher. */
  progress(
    progress: number,
    { id = DEFAULT_ID, message }: Addressed & { message?: string } = {},
  ): Frame {
    ensure(typeof progress === 'number', 'mcp.progress()', 'it takes a number, such as 50');
    const total = Math.max(progress, 100);
    return sent('notifications/progress', { progressToken: id, progress, total, message });
  },
  /** A log line. */
  log: (data: unknown, { level = 'info' }: { level?: string } = {}): Frame =>
    sent('notifications/message', { level, logger: ANYTHING, data }),
  /** A confirmation or a form. In 2026 it stands inside `inputRequired`. */
  elicitation: (
    message: string,
    { requestedSchema = ANYTHING }: { requestedSchema?: object } = {},
  ): Frame => sent('elicitation/create', { mode: 'form', message, requestedSchema }),
  /** A question to the model whose text holds these words. In 2026 it stands inside `inputRequired`. */
  sampling: (words: string): Frame =>
    sent('sampling/createMessage', {
      messages: [{ role: 'user', content: { type: 'text', text: holding(words) } }],
      maxTokens: ANYTHING,
    }),
  /** The end of a 2026 round, with the open questions by their keys: `q1` is a call's first. */
  inputRequired(questions: Record<string, Frame>, addressed?: Addressed): Frame {
    const inputRequests = Object.fromEntries(
      Object.entries(questions).map(([key, { jsonrpc, ...question }]) => [key, question]),
    );
    return response({ resultType: 'input_required', inputRequests }, addressed);
  },
  /** In 2025, the server takes a question back. */
  withdrawn: (): Frame => sent('notifications/cancelled', {}),
  /** In 2026, a watch has begun. In 2025 that is `response({})`. */
  listening: (uri: string, { id = DEFAULT_ID }: Addressed = {}): Frame =>
    sent('notifications/subscriptions/acknowledged', {
      notifications: { resourceSubscriptions: [uri] },
      _meta: { [META.subscriptionId]: id },
    }),
  /** A watched resource has changed. */
  updated: (uri: string): Frame =>
    sent('notifications/resources/updated', { uri, _meta: ANYTHING }),
};
