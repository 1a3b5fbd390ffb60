import * as z from 'zod/mini';
import { isRecord } from './frames.js';
import {
  agent,
  anyValue,
  appInfo,
  capabilities,
  credentials,
  logEntry,
  optionalText,
  progressUpdate,
  text,
  welcome,
} from './shapes.js';

// Entries are checked one by one later, so that a bad one does not spoil its list.
const list = z.array(z.unknown());

const hello = z.object({
  protocolVersion: text,
  app: appInfo,
  actions: z._default(list, []),
  resources: z._default(list, []),
  capabilities: z.optional(capabilities),
});

/** Every method of the protocol. One with no `result` is a notification. */
export const methods = {
  'tesseron/hello': { params: hello, result: welcome },
  'tesseron/resume': { params: z.extend(hello, credentials.shape), result: welcome },
  'sampling/request': {
    params: z.object({ invocationId: text, prompt: text, schema: anyValue, maxTokens: z.optional(z.number()) }),
    result: z.object({ content: z.unknown() }),
  },
  'elicitation/request': {
    params: z.object({ invocationId: text, question: text, schema: z.unknown() }),
    result: z.object({ action: z.enum(['accept', 'decline', 'cancel']), value: anyValue }),
  },
  'actions/progress': { params: z.extend(progressUpdate, { invocationId: text }) },
  log: { params: z.extend(logEntry, { invocationId: optionalText }) },
  'resources/updated': { params: z.object({ subscriptionId: text, value: anyValue }) },
  'actions/list_changed': { params: z.object({ actions: list }) },
  'resources/list_changed': { params: z.object({ resources: list }) },

  'actions/invoke': {
    params: z.object({
      name: text,
      invocationId: text,
      input: anyValue,
      client: z.nullish(z.object({ route: z.nullish(text) })),
    }),
    result: z.object({ invocationId: optionalText, output: anyValue }),
  },
  'resources/read': { params: z.object({ name: text }), result: z.object({ value: anyValue }) },
  'resources/subscribe': { params: z.object({ name: text, subscriptionId: text }), result: z.unknown() },
  'resources/unsubscribe': { params: z.object({ subscriptionId: text }), result: z.unknown() },
  'tesseron/bind': { params: z.object({ code: text }), result: z.object({ ok: z.literal(true) }) },
  'actions/cancel': { params: z.object({ invocationId: text }) },
  'tesseron/claimed': { params: z.object({ agent, claimedAt: anyValue, agentCapabilities: z.optional(capabilities) }) },
};

/** Passes the usual invoke without its schema, which costs a tenth of a whole call. The schema judges every other. */
export const isPlainInvoke = (params: unknown): boolean =>
  isRecord(params) &&
  typeof params.name === 'string' &&
  typeof params.invocationId === 'string' &&
  params.client === undefined;

type Methods = typeof methods;
export type Method = keyof Methods;
export type RequestMethod = { [M in Method]: Methods[M] extends { result: unknown } ? M : never }[Method];
export type NotificationMethod = Exclude<Method, RequestMethod>;
export type Params<M extends Method> = z.infer<Methods[M]['params']>;
export type Result<M extends RequestMethod> = z.infer<Methods[M]['result']>;
export type Hello = Params<'tesseron/hello'>;

/** What a gateway sends during a session. */
export const GATEWAY_METHODS = [
  'actions/invoke',
  'actions/cancel',
  'resources/read',
  'resources/subscribe',
  'resources/unsubscribe',
  'tesseron/claimed',
] as const;

/** What a host sends during a session. */
export const HOST_METHODS = [
  'sampling/request',
  'elicitation/request',
  'actions/progress',
  'log',
  'resources/updated',
  'actions/list_changed',
  'resources/list_changed',
] as const;
