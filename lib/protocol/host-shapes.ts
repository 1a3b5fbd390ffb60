import * as z from 'zod/mini';
import { isAppId } from './app-id.js';
import { anyValue, capability, optionalText, text } from './shapes.js';

const hint = z.optional(z.boolean());
const annotations = z.object({ readOnly: hint, destructive: hint, requiresConfirmation: hint });

export const appInfo = z.object({
  id: text.check(z.refine(isAppId)),
  name: text,
  origin: z._default(text, 'unknown'),
  description: optionalText,
  version: optionalText,
  iconUrl: optionalText,
});

export const actionDescriptor = z.object({
  name: text,
  description: z._default(text, ''),
  inputSchema: z._default(z.record(text, z.unknown()), {}),
  outputSchema: anyValue,
  annotations: z.optional(annotations),
  timeoutMs: z.optional(z.number()),
});

export const resourceDescriptor = z.object({
  name: text,
  description: z._default(text, ''),
  subscribable: capability,
  uri: z.catch(optionalText, undefined),
  mimeType: z.catch(optionalText, undefined),
  outputSchema: anyValue,
});

export const progressUpdate = z.object({
  message: optionalText,
  percent: z.optional(z.number()),
  data: anyValue,
});

export const logEntry = z.object({
  level: z.enum(['debug', 'info', 'warn', 'error']),
  message: text,
  meta: anyValue,
});

/** What an action is like. The runtime enforces `requiresConfirmation`, and guards a `destructive` one. */
export type Annotations = z.infer<typeof annotations>;
/** One progress report. Every field is optional. */
export type ProgressUpdate = z.infer<typeof progressUpdate>;
export type LogEntry = z.infer<typeof logEntry>;
/** How much a log line matters. */
export type LogLevel = LogEntry['level'];
export type AppInfo = z.infer<typeof appInfo>;
export type ActionDescriptor = z.infer<typeof actionDescriptor>;
export type ResourceDescriptor = z.infer<typeof resourceDescriptor>;
