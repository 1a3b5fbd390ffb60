import type { TraceEntry } from '../core/call/events.js';
import { isRecord } from '../protocol/json-values.js';
import type { KeptCall } from './history.js';

/** One step of a call, in words. */
export interface StepText {
  readonly title: string;
  readonly text?: string | undefined;
  readonly value?: unknown;
  readonly schema?: unknown;
  readonly stack?: string | undefined;
}

/** An error, as a recording holds it. */
interface RecordedError {
  message: string;
  code?: number;
  data?: unknown;
  stack?: string;
  cause?: RecordedError;
}

const OUTCOMES = {
  succeeded: 'Succeeded',
  failed: 'Failed',
  cancelled: 'Cancelled',
  timeout: 'Timed out',
  closed: 'Connection closed',
};

export function describeStep(entry: TraceEntry): StepText {
  switch (entry.type) {
    case 'started':
      return { title: 'Called', text: `by ${entry.agent.name}`, value: entry.input };
    case 'progress': {
      const title = entry.percent === undefined ? 'Progress' : percentText(entry.percent);
      return { title, text: entry.message, value: entry.data };
    }
    case 'log':
      return { title: `Log, ${entry.level}`, text: entry.message, value: entry.meta };
    case 'question': {
      const { question, prompt, schema } = isRecord(entry.request) ? entry.request : {};
      const title = entry.kind === 'sample' ? 'Asked the model' : 'Asked the user';
      return { title, text: String(question ?? prompt), schema };
    }
    case 'answer':
      return entry.error
        ? describeError('No answer', entry.error)
        : { title: 'Answered', value: entry.answer };
    case 'read':
      return entry.error
        ? describeError('Read failed', entry.error)
        : { title: 'Read', value: entry.value };
    case 'settled':
      return entry.outcome === 'succeeded'
        ? { title: OUTCOMES.succeeded, value: entry.output }
        : describeError(OUTCOMES[entry.outcome], entry.error, entry.thrown);
  }
}

function describeError(title: string, error: unknown, thrown?: unknown): StepText {
  const { message, code, data } = error as RecordedError;
  // The title stands before it, and is not to be read twice.
  const rest = message.startsWith(`${title} `) ? message.slice(title.length + 1) : message;
  const text = code === undefined ? rest : `${rest} (${code})`;
  return { title, text, value: data, stack: stackOf(thrown as RecordedError | undefined) };
}

function stackOf(thrown?: RecordedError): string | undefined {
  if (!thrown?.cause) return thrown?.stack;
  const cause = stackOf(thrown.cause) ?? thrown.cause.message;
  return `${thrown.stack ?? thrown.message}\nCaused by ${cause}`;
}

/** Which marble stands for an entry. */
export function marbleKind(entry: TraceEntry): string {
  if (entry.type === 'read') return entry.error ? 'failed' : 'succeeded';
  return entry.type === 'settled' ? entry.outcome : entry.type;
}

/** How a call stands: `running`, `asking` or its outcome, and a few characters for the list. */
export function statusOf({ steps }: KeptCall): { kind: string; brief: string } {
  const entries = steps.map(({ entry }) => entry);
  const last = entries.at(-1)!;
  const kind = marbleKind(last);
  if (last.type === 'read') return { kind, brief: 'read' };
  if (last.type === 'settled')
    return { kind, brief: kind === 'succeeded' ? durationText(last.durationMs) : kind };

  const unanswered = new Set<string>();
  let brief = 'running';
  for (const entry of entries) {
    if (entry.type === 'question') unanswered.add(entry.questionId);
    if (entry.type === 'answer') unanswered.delete(entry.questionId);
    if (entry.type === 'progress' && entry.percent !== undefined)
      brief = percentText(entry.percent);
  }
  return unanswered.size > 0 ? { kind: 'asking', brief: 'asking' } : { kind: 'running', brief };
}

export function durationText(ms: number): string {
  if (ms < 999.5) return `${Math.round(ms)} ms`;
  return ms < 59_950 ? `${(ms / 1000).toFixed(1)} s` : `${(ms / 60_000).toFixed(1)} min`;
}

const percentText = (percent: number): string => `${percent}%`;

/** JSON for people: on one line if that is short. */
export function jsonText(value: unknown): string {
  const indented = JSON.stringify(value, null, 2);
  const oneLine = indented.replace(/\n */g, ' ');
  return oneLine.length <= 48 ? oneLine : indented;
}
