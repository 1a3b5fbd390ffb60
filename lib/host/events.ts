import type { TesseronError } from '../protocol/errors.js';
import type { LogEntry, ProgressUpdate } from '../protocol/host-shapes.js';
import type { Agent } from '../protocol/shapes.js';
import type { CancellationReason } from './cancellation.js';

export type Settlement =
  { outcome: 'succeeded'; output: unknown } | { outcome: 'failed' | CancellationReason; error: TesseronError };

export type EventDetail =
  | { type: 'started'; input: unknown; agent: Agent }
  | ({ type: 'progress' } & ProgressUpdate)
  | ({ type: 'log' } & LogEntry)
  | ({ type: 'settled'; durationMs: number } & Settlement);

/** One step in the life of an invocation: `started`, any number of `progress` and `log`, then `settled`. */
export type InvocationEvent = { actionName: string; invocationId: string } & EventDetail;
