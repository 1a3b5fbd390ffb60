import { isDeepStrictEqual } from 'node:util';
import { CONFIRM_FORM } from '../../../protocol/form-rules.js';
import { isRecord } from '../../../protocol/json-values.js';
import type { Entry, EntryOf, RecordedError } from '../../recording/entry.js';
import { callCode, errorCodeName, ifAnySet } from './literal.js';
import type { ReplayStep } from '../scenarios.js';

const anything = (): string => 'anything';

function answerCode(entry: EntryOf<'answer'>, isModels: boolean, id?: string): string {
  const { answer, error } = entry;
  if (error)
    return callCode('refuse', [errorCodeName(error.code), ifAnySet({ ...detailsOf(error), id })]);
  if (isModels) return callCode('sampled', [answer ?? null, ifAnySet({ id })]);
  const { action, value } = isRecord(answer) ? answer : {};
  if (action === 'accept') return callCode('accept', [value, ifAnySet({ id })]);
  return callCode(action === 'decline' ? 'decline' : 'dismiss', [ifAnySet({ id })]);
}

const detailsOf = ({ message, data }: RecordedError): object => ({ message, data });

function moveCode({ entry, exchange }: ReplayStep, id?: string): string {
  if (entry.type === 'read') return callCode('read', [entry.resourceName, ifAnySet({ id })]);
  if (entry.type === 'started') {
    const options = ifAnySet({ id });
    const input = entry.input ?? {};
    const isLeftOut = !options && isDeepStrictEqual(input, {});
    return callCode('invoke', [entry.actionName, isLeftOut ? undefined : input, options]);
  }
  if (entry.type !== 'answer') return callCode('cancel', [ifAnySet({ id })]);
  const isModels = exchange.entries.some(
    (other) =>
      other.type === 'question' && other.questionId === entry.questionId && other.kind === 'sample',
  );
  return answerCode(entry, isModels, id);
}

function expectedCall(entry: Entry, id?: string): [builder: string, ...args: unknown[]] {
  if ('error' in entry && entry.error)
    return ['error', errorCodeName(entry.error.code), ifAnySet({ ...detailsOf(entry.error), id })];
  switch (entry.type) {
    case 'progress': {
      const { percent, message, data } = entry;
      return ['progress', { percent, message, data }, ifAnySet({ id })];
    }
    case 'log': {
      const level = entry.level === 'info' ? undefined : entry.level;
      return ['log', entry.message, ifAnySet({ level, meta: entry.meta, id })];
    }
    case 'question': {
      const { prompt, question, schema, maxTokens } = entry.request ?? {};
      const jsonSchema = isDeepStrictEqual(schema, CONFIRM_FORM) ? undefined : schema;
      const options = ifAnySet({ maxTokens, jsonSchema, id });
      return entry.kind === 'sample'
        ? ['sampling', prompt, options]
        : ['elicitation', question, options];
    }
    case 'read':
      return ['value', entry.value, ifAnySet({ id })];
    default:
      return ['result', (entry as EntryOf<'settled'>).output, ifAnySet({ id })];
  }
}

/** A step as a call of one of the test kit's frame builders. */
export function frameCode(step: ReplayStep, id?: string): string {
  if (step.move) return moveCode(step, id);
  const [builder, ...args] = expectedCall(step.entry, id);
  return callCode(builder, args, anything);
}
