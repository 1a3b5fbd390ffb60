import * as z from 'zod/mini';

export const PROTOCOL_VERSION = '1.2.0';
export const DEFAULT_TIMEOUT_MS = 60_000;

export const isCompatibleVersion = (version: string): boolean => version.split('.')[0] === '1';

export const isAppId = (id: unknown): boolean =>
  typeof id === 'string' && /^[a-z][a-z0-9_]*$/.test(id) && !['tesseron', 'mcp', 'system'].includes(id);

export const text = z.string();
export const optionalText = z.optional(text);
export const anyValue = z.optional(z.unknown());
const hint = z.optional(z.boolean());
const capability = z._default(z.boolean(), false);
const jsonSchema = z.record(text, z.unknown());

export const agent = z.object({ id: text, name: text });

export const capabilities = z.object({
  streaming: capability,
  subscriptions: capability,
  sampling: capability,
  elicitation: capability,
});

export const appInfo = z.object({
  id: text.check(z.refine(isAppId)),
  name: text,
  origin: z._default(text, 'unknown'),
  description: optionalText,
  version: optionalText,
  iconUrl: optionalText,
});

const annotations = z.object({ readOnly: hint, destructive: hint, requiresConfirmation: hint });

export const actionDescriptor = z.object({
  name: text,
  description: z._default(text, ''),
  inputSchema: z._default(jsonSchema, {}),
  outputSchema: anyValue,
  annotations: z.optional(annotations),
  timeoutMs: z.optional(z.number()),
});

export const resourceDescriptor = z.object({
  name: text,
  description: z._default(text, ''),
  subscribable: capability,
  outputSchema: anyValue,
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

export const progressUpdate = z.object({ message: optionalText, percent: z.optional(z.number()), data: anyValue });

export const logEntry = z.object({ level: z.enum(['debug', 'info', 'warn', 'error']), message: text, meta: anyValue });

/** Who is at the other end. Its `id` is `'pending'` until someone claims the session. */
export type Agent = Readonly<z.infer<typeof agent>>;
/** What the agent can do. */
export type Capabilities = Readonly<z.infer<typeof capabilities>>;
/** Advice to the agent about an action. Nothing enforces it. */
export type Annotations = z.infer<typeof annotations>;
/** One progress report. Every field is optional. */
export type ProgressUpdate = z.infer<typeof progressUpdate>;
export type LogEntry = z.infer<typeof logEntry>;
export type LogLevel = LogEntry['level'];
export type JsonSchema = z.infer<typeof jsonSchema>;
export type AppInfo = z.infer<typeof appInfo>;
export type ActionDescriptor = z.infer<typeof actionDescriptor>;
export type ResourceDescriptor = z.infer<typeof resourceDescriptor>;
export type Credentials = z.infer<typeof credentials>;
export type Welcome = z.infer<typeof welcome>;
export type ErrorBody = z.infer<typeof errorBody>;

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
  return issue?.code === 'invalid_type' ? `${field} must be of type ${issue.expected}` : `${field} is not valid`;
}
