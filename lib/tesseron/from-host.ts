import * as z from 'zod/mini';
import { appInfo, logEntry, progressUpdate } from '../protocol/host-shapes.js';
import { anyValue, capabilities, credentials, optionalText, text } from '../protocol/shapes.js';

// Entries are checked one by one later, so that a bad one does not spoil its list.
const list = z.array(z.unknown());

const hello = z.object({
  protocolVersion: text,
  app: appInfo,
  actions: z._default(list, []),
  resources: z._default(list, []),
  capabilities: z.optional(capabilities),
});

/** What a host opens a connection with. */
export const greetings = {
  requests: { 'tesseron/hello': hello, 'tesseron/resume': z.extend(hello, credentials.shape) },
  notifications: {},
};

/** What a host sends after the welcome: the params of its calls, and its results for a gateway's requests. */
export const fromHost = {
  requests: {
    'sampling/request': z.object({
      invocationId: text,
      prompt: text,
      schema: anyValue,
      maxTokens: z.optional(z.number()),
    }),
    'elicitation/request': z.object({
      invocationId: text,
      question: text,
      schema: z.unknown(),
      /** Our addition, sent only if the invoke had `opensUrls`. */
      url: z.catch(optionalText, undefined),
    }),
  },
  notifications: {
    'actions/progress': z.extend(progressUpdate, { invocationId: text }),
    /** Our addition, sent only if the invoke had `followsConsent`. */
    'actions/consent': z.object({
      invocationId: text,
      state: z.enum(['asking', 'asked', 'declined', 'unasked']),
    }),
    log: z.extend(logEntry, { invocationId: optionalText }),
    'resources/updated': z.object({ subscriptionId: text, value: anyValue }),
    'actions/list_changed': z.object({ actions: list }),
    'resources/list_changed': z.object({ resources: list }),
  },
  results: {
    'actions/invoke': z.object({
      invocationId: optionalText,
      output: anyValue,
      /** Our addition: the output is a `toolResult()`. */
      isToolResult: anyValue,
    }),
    'resources/read': z.object({ value: anyValue }),
    'resources/subscribe': z.unknown(),
    'resources/unsubscribe': z.unknown(),
  },
};
