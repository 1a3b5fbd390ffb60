import type { ElicitOptions, LogOptions, SampleOptions } from '../core/action-context.js';
import { describeAction, type Action } from '../core/action.js';
import { localHandle, type App } from '../core/app.js';
import type { Principal } from '../core/principal.js';
import { describeResource, type Resource } from '../core/resource.js';
import { helloOf } from '../host/announce-lists.js';
import { notificationFrame, resultFrame, type Frame } from '../protocol/frames.js';
import type { ProgressUpdate } from '../protocol/host-shapes.js';
import { asExpected } from './matchers.js';
import { DEFAULT_ID, type Addressed } from './wire.js';

const sent = (method: string, params: object): Frame =>
  asExpected(notificationFrame(method, params));

/** A call's answer. */
export const result = (output: unknown = null, { id = DEFAULT_ID }: Addressed = {}): Frame =>
  asExpected(resultFrame(id, { invocationId: id, output }));

/** A request's failure. Under `assertFrames`, a `message` or `data` that is left out matches any. */
export const error = (
  code: number,
  { message, data, id = DEFAULT_ID }: Addressed & { message?: string; data?: unknown } = {},
): Frame => asExpected({ jsonrpc: '2.0', id, error: { code, message: message as string, data } });

/** A progress report. */
export const progress = (update: ProgressUpdate = {}, { id = DEFAULT_ID }: Addressed = {}): Frame =>
  sent('actions/progress', { invocationId: id, ...update });

/** A log line. */
export const log = (
  message: string,
  { level = 'info', meta, id = DEFAULT_ID }: Addressed & LogOptions = {},
): Frame => sent('log', { invocationId: id, level, message, meta });

/** A question to the model. Under `assertFrames`, a `jsonSchema` that is left out matches any. */
export const sampling = (
  prompt: string,
  { jsonSchema, maxTokens, id = DEFAULT_ID }: Addressed & SampleOptions = {},
): Frame => sent('sampling/request', { invocationId: id, prompt, schema: jsonSchema, maxTokens });

/** A confirmation or a form. Under `assertFrames`, a `jsonSchema` that is left out matches any. */
export const elicitation = (
  question: string,
  { jsonSchema, id = DEFAULT_ID }: Addressed & ElicitOptions = {},
): Frame => sent('elicitation/request', { invocationId: id, question, schema: jsonSchema });

/** The answer to a read. */
export const value = (content: unknown, { id = DEFAULT_ID }: Addressed = {}): Frame =>
  asExpected(resultFrame(id, { value: content }));

/** The answer to a subscribe or an unsubscribe. */
export const acknowledged = ({ id = DEFAULT_ID }: Addressed = {}): Frame => resultFrame(id, null);

/** A new value for a subscription. */
export const updated = (content: unknown, { id = DEFAULT_ID }: Addressed = {}): Frame =>
  sent('resources/updated', { subscriptionId: id, value: content });

/** The whole list of actions, after a change. */
export const actionsChanged = (...actions: Action[]): Frame =>
  sent('actions/list_changed', { actions: actions.map(describeAction) });

/** The whole list of resources, after a change. */
export const resourcesChanged = (...resources: Resource[]): Frame =>
  sent('resources/list_changed', { resources: resources.map(describeResource) });

/** The hello of an app as it is now. Only for a session with `handshake: true`. */
export const hello = (app: App, { principal }: { principal?: Principal } = {}): Frame =>
  sent('tesseron/hello', helloOf(localHandle(app, { principal })));
