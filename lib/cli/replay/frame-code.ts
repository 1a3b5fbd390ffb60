import { isDeepStrictEqual } from 'node:util';
import { CONFIRM_FORM } from '../../protocol/form-rules.js';
import { isRecord } from '../../protocol/json-values.js';
import type { Entry, EntryOf, RecordedError } from '../recording/entry.js';
import { callOf, codeOf, ifAny } from './literal.js';
import type { Beat } from './scenes.js';

const anything = (): string => 'anything';

function answerCode(entry: EntryOf<'answer'>, isModels: boolean, id?: string): string {
  const { answer, error } = entry;
  if (error) return callOf('refuse', [codeOf(error.code), ifAny({ ...detailsOf(error), id })]);
  if (isModels) return callOf('sampled', [answer ?? null, ifAny({ id })]);
  const { action, value } = isRecord(answer) ? answer : {};
  if (action === 'accept') return callOf('accept', [value, ifAny({ id })]);
  return callOf(action === 'decline' ? 'decline' : 'dismiss', [ifAny({ id })]);
}

const detailsOf = ({ message, data }: RecordedError): object => ({ message, data });

function moveCode({ entry, exchange }: Beat, id?: string): string {
  if (entry.type === 'read') return callOf('read', [entry.resourceName, ifAny({ id })]);
  if (entry.type === 'started') {
    const options = ifAny({ id });
    const input = entry.input ?? {};
    const isLeftOut = !options && isDeepStrictEqual(input, {});
    return callOf('invoke', [entry.actionName, isLeftOut ? undefined : input, options]);
  }
  if (entry.type !== 'answer') return callOf('cancel', [ifAny({ id })]);
  const isModels = exchange.entries.some(
    (other) =>
      other.type === 'question' && other.questionId === entry.questionId && other.kind === 'sample',
  );
  return answerCode(entry, isModels, id);
}

function expectedCall(entry: Entry, id?: string): [builder: string, ...args: unknown[]] {
  if ('error' in entry && entry.error)
    return ['error', codeOf(entry.error.code), ifAny({ ...detailsOf(entry.error), id })];
  switch (entry.type) {
    case 'progress': {
      const { percent, message, data } = entry;
      return ['progress', { percent, message, data }, ifAny({ id })];
    }
    case 'log': {
      const level = entry.level === 'info' ? undefined : entry.level;
      return ['log', entry.message, ifAny({ level, meta: entry.meta, id })];
    }
    case 'question': {
      const { prompt, question, schema, maxTokens } = entry.request ?? {};
      const jsonSchema = isDeepStrictEqual(schema, CONFIRM_FORM) ? undefined : schema;
      const options = ifAny({ maxTokens, jsonSchema, id });
      return entry.kind === 'sample'
        ? ['sampling', prompt, options]
        : ['elicitation', question, options];
    }
    case 'read':
      return ['value', entry.value, ifAny({ id })];
    default:
      return ['result', (entry as EntryOf<'settled'>).output, ifAny({ id })];
  }
}

/** A beat as a call of one of the test kit's frame builders. */
export function frameCode(beat: Beat, id?: string): string {
  if (beat.move) return moveCode(beat, id);
  const [builder, ...args] = expectedCall(beat.entry, id);
  return callOf(builder, args, anything);
}
