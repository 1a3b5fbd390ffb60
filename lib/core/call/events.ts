import { filter, map, pipe, type OperatorFunction } from 'rxjs';
import type { TesseronError } from '../../protocol/errors.js';
import type { LogEntry, ProgressUpdate } from '../../protocol/host-shapes.js';
import type { Agent } from '../../protocol/shapes.js';
import type { Principal } from '../app/principal.js';

/** From a call's events to its one output, or to its `TesseronError`. */
export function toOutput(): OperatorFunction<CallEvent, unknown> {
  return pipe(
    filter((event: CallEvent) => event.type === 'settled'),
    map((settled) => {
      if (settled.outcome === 'succeeded') return settled.output;
      throw settled.error;
    }),
  );
}

/** Why an invocation was cut short: the agent's cancel, its deadline, or the transport closing. */
export type CancellationReason = 'cancelled' | 'timeout' | 'closed';

export type Settlement =
  | { outcome: 'succeeded'; output: unknown; isToolResult?: true }
  | { outcome: 'failed' | CancellationReason; error: TesseronError };

export type EventDetail =
  | { type: 'started'; input: unknown; agent: Agent }
  | ({ type: 'progress' } & ProgressUpdate)
  | ({ type: 'log' } & LogEntry)
  | ({ type: 'settled'; durationMs: number } & Settlement);

/** One step of an invocation: `started`, any number of `progress` and `log`, then `settled`. */
export type InvocationEvent = StepEvent & { principal?: Principal };

type StepEvent = { actionName: string; invocationId: string } & EventDetail;

export type QuestionEvent = { invocationId: string; questionId: string } & (
  | { type: 'question'; kind: 'sample' | 'elicit'; request: unknown }
  | { type: 'answer'; answer?: unknown; error?: unknown }
);

/**
 * How a call stands with its user. From `asking` to `asked`, its deadline waits. After `declined`
 * or `unasked`, its handler goes on without a yes, which the model is to be told.
 */
export type Consent = 'asking' | 'asked' | 'declined' | 'unasked';

export type ConsentEvent = { type: 'consent'; invocationId: string; state: Consent };

/** `thrown` is what a local call's own code threw, and is never for an agent. */
type TracedEvent = (StepEvent & { thrown?: unknown }) | QuestionEvent;

/** What `call$` emits. */
export type CallEvent = TracedEvent | ConsentEvent;

export type TraceDetail = TracedEvent | ReadDetail;

interface ReadDetail {
  type: 'read';
  resourceName: string;
  /** For a template: its URI, and the values of its variables. */
  template?: { uri: string | undefined; params: Readonly<Record<string, string>> };
  value?: unknown;
  error?: unknown;
}

/** One thing that happened to an app. `at` is in milliseconds, by a clock that never jumps. */
export type TraceEntry = {
  at: number;
  appId: string;
  principal?: { id: string; scopes?: string[] };
} & TraceDetail;
