import { describeAction, type Action } from '../core/app/action.js';
import { localHandle, type App } from '../core/app/app.js';
import type { Principal } from '../core/app/principal.js';
import type { ElicitOptions, LogOptions, SampleOptions } from '../core/context/action-context.js';
import { describeResource, type Resource } from '../core/resources/resource.js';
import { notificationFrame, resultFrame, type Frame } from '../protocol/frames.js';
import type { ProgressUpdate } from '../protocol/host-shapes.js';
import { helloOf } from '../tesseron/host/announce-lists.js';
import { asExpected } from './matchers.js';
import { DEFAULT_ID, type Addressed } from './wire.js';

const sent = (method: string, params: object): Frame =>
  asExpected(notificationFrame(method, params));

/**
 * A call's answer.
 *
 * ```ts
 * expectObservable(frames$).toBe('--r', { r: result({ added: 2 }) });
 * ```
 */
export const result = (output: unknown = null, { id = DEFAULT_ID }: Addressed = {}): Frame =>
  asExpected(resultFrame(id, { invocationId: id, output }));

/**
 * A request's failure. Under `assertFrames`, a `message` or `data` that is left out matches any.
 *
 * ```ts
 * expectObservable(frames$).toBe('--e', { e: error(ErrorCode.Cancelled) });
 * ```
 */
export const error = (
  code: number,
  { message, data, id = DEFAULT_ID }: Addressed & { message?: string; data?: unknown } = {},
): Frame => asExpected({ jsonrpc: '2.0', id, error: { code, message: message as string, data } });

/**
 * A progress report.
 *
 * ```ts
 * expectObservable(frames$).toBe('--p', { p: progress({ percent: 50 }) });
 * ```
 */
export const progress = (update: ProgressUpdate = {}, { id = DEFAULT_ID }: Addressed = {}): Frame =>
  sent('actions/progress', { invocationId: id, ...update });

/**
 * A log line.
 *
 * ```ts
 * expectObservable(frames$).toBe('--l', { l: log('Low stock', { level: 'warn' }) });
 * ```
 */
export const log = (
  message: string,
  { level = 'info', meta, id = DEFAULT_ID }: Addressed & LogOptions = {},
): Frame => sent('log', { invocationId: id, level, message, meta });

/**
 * A question to the model. Under `assertFrames`, a `jsonSchema` that is left out matches any.
 *
 * ```ts
 * expectObservable(frames$).toBe('q', { q: sampling('Suggest a tag') });
 * ```
 */
export const sampling = (
  prompt: string,
  { jsonSchema, maxTokens, id = DEFAULT_ID }: Addressed & SampleOptions = {},
): Frame => sent('sampling/request', { invocationId: id, prompt, schema: jsonSchema, maxTokens });

/**
 * A confirmation or a form. Under `assertFrames`, a `jsonSchema` that is left out matches any.
 *
 * ```ts
 * expectObservable(frames$).toBe('q', { q: elicitation('Refund it?') });
 * ```
 */
export const elicitation = (
  question: string,
  { jsonSchema, id = DEFAULT_ID }: Addressed & ElicitOptions = {},
): Frame => sent('elicitation/request', { invocationId: id, question, schema: jsonSchema });

/**
 * The answer to a read.
 *
 * ```ts
 * expectObservable(frames$).toBe('v', { v: value(['tea']) });
 * ```
 */
export const value = (content: unknown, { id = DEFAULT_ID }: Addressed = {}): Frame =>
  asExpected(resultFrame(id, { value: content }));

/**
 * The answer to a subscribe or an unsubscribe.
 *
 * ```ts
 * expectObservable(frames$).toBe('k', { k: acknowledged() });
 * ```
 */
export const acknowledged = ({ id = DEFAULT_ID }: Addressed = {}): Frame => resultFrame(id, null);

/**
 * A new value for a subscription.
 *
 * ```ts
 * expectObservable(frames$).toBe('--u', { u: updated(['tea']) });
 * ```
 */
export const updated = (content: unknown, { id = DEFAULT_ID }: Addressed = {}): Frame =>
  sent('resources/updated', { subscriptionId: id, value: content });

/**
 * The whole list of actions, after a change.
 *
 * ```ts
 * expectObservable(frames$).toBe('--c', { c: actionsChanged(ship, refund) });
 * ```
 */
export const actionsChanged = (...actions: Action[]): Frame =>
  sent('actions/list_changed', { actions: actions.map(describeAction) });

/**
 * The whole list of resources, after a change.
 *
 * ```ts
 * expectObservable(frames$).toBe('--c', { c: resourcesChanged(cart) });
 * ```
 */
export const resourcesChanged = (...resources: Resource[]): Frame =>
  sent('resources/list_changed', { resources: resources.map(describeResource) });

/**
 * The hello of an app as it is now. Only for a session with `handshake: true`.
 *
 * ```ts
 * expectObservable(frames$).toBe('h', { h: hello(app) });
 * ```
 */
export const hello = (app: App, { principal }: { principal?: Principal } = {}): Frame =>
  sent('tesseron/hello', helloOf(localHandle(app, { principal })));
