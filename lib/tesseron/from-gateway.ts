import * as z from 'zod/mini';
import { isRecord } from '../protocol/json-values.js';
import { agent, anyValue, capabilities, text, welcome } from '../protocol/shapes.js';

interface Invoke {
  name: string;
  invocationId: string;
  input?: unknown;
  client?: { route?: string | null } | null;
  /** Our addition: the gateway wants `actions/consent`. */
  followsConsent?: unknown;
  /** Our addition: the gateway can show a confirmation's `url`. */
  opensUrls?: unknown;
}

/** Checked by hand, since a `z.object` took a tenth of a whole call's time. */
const invoke = z.custom<Invoke>().check(({ value: input, issues }) => {
  const expect = (expected: 'object' | 'string', ...path: string[]): unknown =>
    issues.push({ code: 'invalid_type', expected, path, input });

  if (!isRecord(input)) expect('object');
  else if (typeof input.name !== 'string') expect('string', 'name');
  else if (typeof input.invocationId !== 'string') expect('string', 'invocationId');
  else if (!isRecord(input.client ?? {})) expect('object', 'client');
  else if (typeof (input.client?.route ?? '') !== 'string') expect('string', 'client', 'route');
});

/** What a gateway sends: the params of its calls, and its results for a host's requests. */
export const fromGateway = {
  requests: {
    'actions/invoke': invoke,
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
      /** Our addition, from a bridge: another tab of the app serves this agent. */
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
