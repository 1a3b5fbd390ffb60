import * as z from 'zod/mini';
import { isAppId } from './app-id.js';
import { anyValue, capability, optionalText, text } from './shapes.js';

const hint = z.optional(z.boolean());
const annotations = z.object({
  readOnly: hint,
  destructive: hint,
  requiresConfirmation: hint,
  idempotent: z.catch(hint, undefined),
  openWorld: z.catch(hint, undefined),
});

const icon = z.object({
  src: text,
  mimeType: optionalText,
  sizes: z.optional(z.array(text)),
  theme: z.optional(z.enum(['light', 'dark'])),
});

// These fields are our additions. If another runtime uses their names for something else, its
// values are ignored.
const title = z.catch(optionalText, undefined);
const icons = z.catch(z.optional(z.array(icon)), undefined);
const meta = z.catch(z.optional(z.record(text, z.unknown())), undefined);

export const appInfo = z.object({
  id: text.check(z.refine(isAppId)),
  name: text,
  origin: z._default(text, 'unknown'),
  description: optionalText,
  version: optionalText,
  iconUrl: optionalText,
  title,
  icons,
});

export const actionDescriptor = z.object({
  name: text,
  description: z._default(text, ''),
  inputSchema: z._default(z.record(text, z.unknown()), {}),
  outputSchema: anyValue,
  annotations: z.optional(annotations),
  timeoutMs: z.optional(z.number()),
  publishOutput: z.catch(hint, undefined),
  title,
  icons,
  meta,
});

export const resourceDescriptor = z.object({
  name: text,
  description: z._default(text, ''),
  subscribable: capability,
  uri: z.catch(optionalText, undefined),
  mimeType: z.catch(optionalText, undefined),
  outputSchema: anyValue,
  title,
  icons,
  meta,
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
/** A picture for a client to show. Its `src` is an `https:` or a `data:` URL. */
export type Icon = z.infer<typeof icon>;
/** One progress report. Every field is optional. */
export type ProgressUpdate = z.infer<typeof progressUpdate>;
export type LogEntry = z.infer<typeof logEntry>;
/** How much a log line matters. */
export type LogLevel = LogEntry['level'];
export type AppInfo = z.infer<typeof appInfo>;
export type ActionDescriptor = z.infer<typeof actionDescriptor>;
export type ResourceDescriptor = z.infer<typeof resourceDescriptor>;
