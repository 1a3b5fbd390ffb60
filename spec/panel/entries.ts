import { CallHistory } from '../../lib/panel/history.js';

const entry = (type, id, at, fields) => ({
  at,
  appId: 'shop',
  type,
  invocationId: id,
  actionName: 'run',
  ...fields,
});

export const started = (id, at = 0, fields = {}) =>
  entry('started', id, at, { input: {}, agent: { id: 'a', name: 'Agent' }, ...fields });
export const progress = (id, at = 0, fields = {}) => entry('progress', id, at, fields);
export const settled = (id, at = 0, fields = {}) =>
  entry('settled', id, at, { outcome: 'succeeded', output: null, durationMs: at, ...fields });

export const question = (invocationId, questionId = 'q') => ({
  at: 0,
  appId: 'shop',
  type: 'question',
  invocationId,
  questionId,
  kind: 'elicit',
  request: { question: 'Sure?', schema: {} },
});
export const answer = (invocationId, questionId = 'q') => ({
  at: 0,
  appId: 'shop',
  type: 'answer',
  invocationId,
  questionId,
  answer: { action: 'accept' },
});

export function historyOf(entries, isPinned?) {
  const history = new CallHistory(isPinned);
  for (const entry of entries) history.add(entry);
  return history;
}

export const times = (count, make) => Array.from({ length: count }, (_, n) => make(n)).flat();
