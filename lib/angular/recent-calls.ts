import { scan, type OperatorFunction } from 'rxjs';
import type { CancellationReason, InvocationEvent } from '../core/call/events.js';
import type { TesseronError } from '../protocol/errors.js';

/** One call, as far as it has come. */
export interface RecentCall {
  readonly invocationId: string;
  readonly actionName: string;
  readonly input: unknown;
  readonly status: 'running' | 'succeeded' | 'failed' | CancellationReason;
  /** The latest percent and message that its progress gave. */
  readonly percent?: number;
  readonly message?: string;
  readonly output?: unknown;
  readonly error?: TesseronError;
  readonly durationMs?: number;
}

const MOST_KEPT = 50;

function callAfter(call: RecentCall, event: InvocationEvent): RecentCall {
  if (event.type === 'progress') {
    const { percent, message } = event;
    return {
      ...call,
      ...(percent !== undefined && { percent }),
      ...(message !== undefined && { message }),
    };
  }
  if (event.type !== 'settled') return call;
  const result = event.outcome === 'succeeded' ? { output: event.output } : { error: event.error };
  return { ...call, ...result, status: event.outcome, durationMs: event.durationMs };
}

function callsAfter(calls: readonly RecentCall[], event: InvocationEvent): readonly RecentCall[] {
  const { invocationId, actionName } = event;
  if (event.type === 'started') {
    const call: RecentCall = { invocationId, actionName, input: event.input, status: 'running' };
    return [call, ...calls.slice(0, MOST_KEPT - 1)];
  }
  // The next agent may use the same ids again.
  const open = calls.find(
    (call) => call.invocationId === invocationId && call.status === 'running',
  );
  if (!open || event.type === 'log') return calls;
  return calls.map((call) => (call === open ? callAfter(call, event) : call));
}

/** From an app's events to its newest calls, newest first. */
export const recentCalls = (): OperatorFunction<InvocationEvent, readonly RecentCall[]> =>
  scan(callsAfter, []);
