import { notificationFrame, requestFrame, type Frame } from '../protocol/frames.js';
import {
  ALL_CAPABILITIES,
  PROTOCOL_VERSION,
  type Agent,
  type Capabilities,
  type Welcome,
} from '../protocol/shapes.js';
import { DEFAULT_ID, TEST_AGENT, type Addressed } from './wire.js';

/** An answer with no request id yet: `marbleSession` gives it that of the oldest open question. */
export class Reply {
  constructor(
    readonly body: object,
    readonly invocationId?: string,
  ) {}
}

/**
 * The agent calls an action.
 *
 * ```ts
 * hot('i', { i: invoke('ship', { orders: [7] }) });
 * ```
 */
export const invoke = (
  name: string,
  input: unknown = {},
  { id = DEFAULT_ID, route }: Addressed & { route?: string } = {},
): Frame =>
  requestFrame(id, 'actions/invoke', {
    name,
    invocationId: id,
    input,
    ...(route !== undefined && { client: { route } }),
  });

/**
 * The agent cancels a call.
 *
 * ```ts
 * hot('i-c', { i: invoke('ship'), c: cancel() });
 * ```
 */
export const cancel = ({ id = DEFAULT_ID }: Addressed = {}): Frame =>
  notificationFrame('actions/cancel', { invocationId: id });

/**
 * The agent reads a resource.
 *
 * ```ts
 * hot('r', { r: read('cart') });
 * ```
 */
export const read = (name: string, { id = DEFAULT_ID }: Addressed = {}): Frame =>
  requestFrame(id, 'resources/read', { name });

/**
 * The agent subscribes to a resource.
 *
 * ```ts
 * hot('s', { s: subscribe('cart') });
 * ```
 */
export const subscribe = (name: string, { id = DEFAULT_ID }: Addressed = {}): Frame =>
  requestFrame(id, 'resources/subscribe', { name, subscriptionId: id });

/**
 * The agent ends a subscription.
 *
 * ```ts
 * hot('s-u', { s: subscribe('cart'), u: unsubscribe() });
 * ```
 */
export const unsubscribe = ({ id = DEFAULT_ID }: Addressed = {}): Frame =>
  requestFrame(id, 'resources/unsubscribe', { subscriptionId: id });

/**
 * An agent claims the session.
 *
 * ```ts
 * hot('c', { c: claimed({ id: 'a', name: 'A' }, { sampling: false }) });
 * ```
 */
export const claimed = (agent: Agent = TEST_AGENT, capabilities?: Partial<Capabilities>): Frame =>
  notificationFrame('tesseron/claimed', {
    agent,
    claimedAt: 0,
    ...(capabilities && { agentCapabilities: { ...ALL_CAPABILITIES, ...capabilities } }),
  });

/**
 * The gateway answers the hello. Only for a session with `handshake: true`.
 *
 * ```ts
 * hot('-w', { w: welcome({ claimCode: 'AB3X-7K' }) });
 * ```
 */
export const welcome = (fields: Partial<Welcome> = {}): Reply =>
  new Reply({
    result: {
      sessionId: 'test-session',
      protocolVersion: PROTOCOL_VERSION,
      capabilities: ALL_CAPABILITIES,
      agent: TEST_AGENT,
      ...fields,
    },
  });

/**
 * The model answers the oldest open question, or the oldest of invocation `id`.
 *
 * ```ts
 * hot('i-a', { i: invoke('tag'), a: sampled('["urgent"]') });
 * ```
 */
export const sampled = (content: unknown, { id }: Addressed = {}): Reply =>
  new Reply({ result: { content } }, id);

/**
 * The user confirms, or submits a form with `value`. A strict confirmation needs `{ confirmed:
 * true }`.
 *
 * ```ts
 * hot('i-a', { i: invoke('rename'), a: accept({ text: 'Milk' }) });
 * ```
 */
export const accept = (value?: unknown, { id }: Addressed = {}): Reply =>
  new Reply({ result: { action: 'accept', value } }, id);

/**
 * The user says no.
 *
 * ```ts
 * hot('i-n', { i: invoke('refund'), n: decline() });
 * ```
 */
export const decline = ({ id }: Addressed = {}): Reply =>
  new Reply({ result: { action: 'decline' } }, id);

/**
 * The user closes the question without an answer.
 *
 * ```ts
 * hot('i-x', { i: invoke('refund'), x: dismiss() });
 * ```
 */
export const dismiss = ({ id }: Addressed = {}): Reply =>
  new Reply({ result: { action: 'cancel' } }, id);

/**
 * The agent answers a question with an error.
 *
 * ```ts
 * hot('i-x', { i: invoke('tag'), x: refuse(ErrorCode.SamplingNotAvailable) });
 * ```
 */
export const refuse = (
  code: number,
  { message = 'Refused', data, id }: Addressed & { message?: string; data?: unknown } = {},
): Reply => new Reply({ error: { code, message, data } }, id);
