import { recordOf } from '../protocol/json-values.js';
import type { AgentProfile } from '../protocol/shapes.js';
import { clip } from '../tools/well-formed.js';

export const MODERN_REVISION = '2026-07-28';
/** The revisions that begin with `initialize`, newest first. The code calls them all 2025. */
export const SESSION_REVISIONS = [
  '2025-11-25',
  '2025-06-18',
  '2025-03-26',
  '2024-11-05',
  '2024-10-07',
];

export const TASKS_EXTENSION = 'io.modelcontextprotocol/tasks';
const LONGEST_NAME = 200;

/** What a client has said of itself, at `initialize` or with a request. */
export interface ClientFacts extends AgentProfile {
  readonly revision: string;
  readonly opensUrls: boolean;
  readonly takesTasks: boolean;
}

export const isModern = ({ revision }: ClientFacts): boolean => revision === MODERN_REVISION;

/** A slice would keep the whole of a long text alive, so this copies it. */
const nameIn = (text: unknown): string | undefined =>
  typeof text !== 'string'
    ? undefined
    : text.length > LONGEST_NAME
      ? [...clip(text, LONGEST_NAME)].join('')
      : text;

export function clientFacts(revision: string, info?: unknown, declared?: unknown): ClientFacts {
  const { name, title } = recordOf(info);
  const { sampling, elicitation, extensions } = recordOf(declared);
  const { form, url } = recordOf(elicitation);
  return {
    revision,
    agent: {
      id: nameIn(name) ?? 'mcp-client',
      name: nameIn(title) ?? nameIn(name) ?? 'MCP client',
    },
    capabilities: {
      streaming: true,
      subscriptions: true,
      sampling: !!sampling,
      // A client that names no mode takes forms.
      elicitation: !!elicitation && (!!form || !url),
    },
    opensUrls: !!url && revision >= '2025-11-25',
    takesTasks: revision === MODERN_REVISION && !!recordOf(extensions)[TASKS_EXTENSION],
  };
}

/** The same client, for a request on which no question can be sent. */
export const unaskable = (client: ClientFacts): ClientFacts => ({
  ...client,
  capabilities: { ...client.capabilities, sampling: false, elicitation: false },
  opensUrls: false,
});
