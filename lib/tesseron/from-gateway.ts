import * as z from 'zod/mini';
import { agent, anyValue, capabilities, text, welcome } from '../protocol/shapes.js';

/** What a gateway sends: the params of its calls, and its results for a host's requests. */
export const fromGateway = {
  requests: {
    'actions/invoke': z.object({
      name: text,
      invocationId: text,
      input: anyValue,
      client: z.nullish(z.object({ route: z.nullish(text) })),
      /** Ours: the gateway wants `actions/consent`. */
      followsConsent: anyValue,
      /** Ours: the gateway can show a confirmation's `url`. */
      opensUrls: anyValue,
    }),
    'resources/read': z.object({ name: text }),
    'resources/subscribe': z.object({ name: text, subscriptionId: text }),
    'resources/unsubscribe': z.object({ subscriptionId: text }),
  },
  notifications: {
    'actions/cancel': z.object({ invocationId: text }),
    'tesseron/claimed': z.object({
      agent,
      claimedAt: anyValue,
      agentCapabilities: z.optional(capabilities),
      /** Ours, from a bridge: another tab of the app serves this agent. */
      standby: anyValue,
    }),
  },
  results: {
    'tesseron/hello': welcome,
    'tesseron/resume': welcome,
    'sampling/request': z.object({ content: z.unknown() }),
    'elicitation/request': z.object({
      action: z.enum(['accept', 'decline', 'cancel']),
      value: anyValue,
    }),
  },
};
