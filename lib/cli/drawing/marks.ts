import { isRecord } from '../../protocol/json-values.js';
import type { Entry, RecordedError } from '../recording/entry.js';
import { outColors } from '../terminal.js';

const { blue, cyan, dim, green, magenta, red, yellow } = outColors;

export interface Mark {
  readonly glyph: string;
  readonly meaning: string;
  readonly paint: (text: string) => string;
}

const mark = (glyph: string, meaning: string, paint: Mark['paint']): Mark => ({
  glyph,
  meaning,
  paint,
});

/** If two marks fall in one column, the mark that is later in this list is drawn. */
export const MARKS = {
  running: mark('─', 'running', dim),
  waiting: mark('┄', 'awaits an answer', dim),
  silence: mark('≈', 'shortened silence', dim),
  progress: mark('•', 'progress', cyan),
  log: mark('i', 'log', blue),
  warning: mark('!', 'warning or error log', yellow),
  started: mark('○', 'call', String),
  answer: mark('a', 'answer', magenta),
  elicit: mark('?', 'question to the user', magenta),
  sample: mark('m', 'question to the model', magenta),
  unfinished: mark('›', 'no outcome recorded', yellow),
  read: mark('◇', 'read', green),
  succeeded: mark('✓', 'succeeded', green),
  failed: mark('✗', 'failed', red),
  cancelled: mark('⊘', 'cancelled', yellow),
  timeout: mark('T', 'timed out', red),
  closed: mark('|', 'connection closed', yellow),
};

export function markOf(entry: Entry): Mark {
  switch (entry.type) {
    case 'log':
      return entry.level === 'warn' || entry.level === 'error' ? MARKS.warning : MARKS.log;
    case 'question':
      return MARKS[entry.kind];
    case 'settled':
      return MARKS[entry.outcome];
    case 'read':
      return entry.error ? MARKS.failed : MARKS.read;
    default:
      return MARKS[entry.type];
  }
}

function json(value: unknown): string | undefined {
  try {
    return JSON.stringify(value);
  } catch {
    return '(nested too deep to show)';
  }
}

const errorWords = ({ code, message, data }: RecordedError): unknown[] => [
  code,
  message,
  json(data),
];

function wordsOf(entry: Entry): unknown[] {
  switch (entry.type) {
    case 'started':
      return [json(entry.input)];
    case 'progress': {
      const percent = entry.percent === undefined ? '' : `${Number(entry.percent.toFixed(1))}%`;
      return [percent, entry.message, json(entry.data)];
    }
    case 'log':
      return [entry.level, entry.message, json(entry.meta)];
    case 'question':
      return [entry.request?.question ?? entry.request?.prompt];
    case 'answer': {
      const { answer, error } = entry;
      if (error) return ['error', ...errorWords(error)];
      const isUsers = isRecord(answer) && typeof answer.action === 'string';
      return isUsers ? [answer.action, json(answer.value)] : [json(answer)];
    }
    case 'settled': {
      const cause = entry.thrown?.message;
      const isMasked = cause && !entry.error?.message?.includes(cause);
      return entry.error
        ? [...errorWords(entry.error), isMasked && `(${cause})`]
        : [json(entry.output)];
    }
    case 'read':
      return entry.error ? errorWords(entry.error) : [json(entry.value)];
  }
}

/** What an entry says, on one line. It is the app's text, and not yet safe to print. */
export const summaryOf = (entry: Entry): string => wordsOf(entry).filter(Boolean).join(' ');
