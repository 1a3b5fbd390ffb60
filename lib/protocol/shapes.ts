import * as z from 'zod/mini';

export const PROTOCOL_VERSION = '1.2.0';
export const DEFAULT_TIMEOUT_MS = 60_000;

export const isCompatibleVersion = (version: string): boolean => version.split('.')[0] === '1';

export const text = z.string();
export const optionalText = z.optional(text);
export const anyValue = z.optional(z.unknown());
export const capability = z._default(z.boolean(), false);

export const agent = z.object({ id: text, name: text });

export const capabilities = z.object({
  streaming: capability,
  subscriptions: capability,
  sampling: capability,
  elicitation: capability,
});

export const credentials = z.object({ sessionId: text, resumeToken: text });

export const welcome = z.object({
  sessionId: text,
  protocolVersion: text,
  capabilities,
  agent,
  claimCode: optionalText,
  resumeToken: optionalText,
});

export const errorBody = z.object({ code: z.number(), message: text, data: anyValue });

/** Who is at the other end. Its `id` is `'pending'` until someone claims the session. */
export type Agent = Readonly<z.infer<typeof agent>>;
/** What the agent can do. */
export type Capabilities = Readonly<z.infer<typeof capabilities>>;
/** A JSON Schema, as plain JSON. */
export type JsonSchema = Record<string, unknown>;
export type Credentials = z.infer<typeof credentials>;
export type Welcome = z.infer<typeof welcome>;
export type ErrorBody = z.infer<typeof errorBody>;

/** Who the agent is and what it can do, as the welcome and any later claim have set it. */
export interface AgentProfile {
  readonly agent: Agent;
  readonly capabilities: Capabilities;
}

export const PENDING_AGENT: Agent = Object.freeze({ id: 'pending', name: 'Awaiting agent' });

export const ALL_CAPABILITIES: Capabilities = Object.freeze({
  streaming: true,
  subscriptions: true,
  sampling: true,
  elicitation: true,
});

/** Names the first field that did not fit. zod/mini loads no messages of its own. */
export function describeMismatch({ issues: [issue] }: z.core.$ZodError): string {
  const field = issue?.path.join('.') || 'it';
  return issue?.code === 'invalid_type'
    ? `${field} must be of type ${issue.expected}`
    : `${field} is not valid`;
}
