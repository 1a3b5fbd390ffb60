import { localHandle, type App } from '../../core/app/app.js';
import { isRecord } from '../../protocol/json-values.js';
import { notRecorded } from '../../recording/recorded-value.js';
import { asCheckboxes } from '../../schema/forms/checkboxes.js';
import type { Entry, RecordedError } from '../recording/entry.js';
import {
  isUnfinished,
  type RecordedExchange,
  type Recording,
  type RecordedStep,
} from '../recording/read-recording.js';

function obstacleTo(
  { name, entries: [first] }: RecordedExchange,
  app: App | undefined,
): string | undefined {
  if (first?.type === 'started') return undefined;
  if (first?.type !== 'read') return 'it began before the recording';
  const isTemplate = app && localHandle(app, { principal: first.principal }).templates.get(name);
  return isTemplate && !first.template
    ? "the recording lacks the template's parameters"
    : undefined;
}

const REMOVED = notRecorded('removed');

const isMasked = (error?: RecordedError): boolean =>
  error?.message?.startsWith('Internal error. Its id is ') === true;

/** A test sees what was thrown. Nest masks that too, under an id that differs in each run. */
const unmasked = (error: RecordedError, thrown?: RecordedError): RecordedError =>
  isMasked(error) ? { ...error, message: isMasked(thrown) ? undefined : thrown?.message } : error;

/** An entry as a test would see it, whichever way in it was recorded on. */
function overTheWire(entry: Entry): Entry {
  switch (entry.type) {
    case 'log':
      return { ...entry, level: entry.level ?? 'info', message: entry.message ?? REMOVED };
    case 'question': {
      const { schema, prompt = REMOVED, question = REMOVED, maxTokens, url } = entry.request ?? {};
      if (entry.kind === 'sample') return { ...entry, request: { prompt, schema, maxTokens } };
      const form = isRecord(schema) ? asCheckboxes(schema).schema : REMOVED;
      return { ...entry, request: { question, schema: form, url } };
    }
    case 'settled':
      if (entry.outcome !== 'succeeded')
        return { ...entry, error: unmasked(entry.error ?? {}, entry.thrown) };
      return entry.output === undefined ? { ...entry, output: REMOVED } : entry;
    case 'read':
      if (entry.error) return { ...entry, error: unmasked(entry.error) };
      return entry.value === undefined ? { ...entry, value: REMOVED } : entry;
    default:
      return entry;
  }
}

/**
 * One app's steps, as far as a test can replay them. A call that has no outcome is closed. With no
 * `app`, the recording must be of one app.
 */
export function replayableSteps(
  { steps, exchanges }: Recording,
  app: App | undefined,
  warn: (exchange: RecordedExchange, message: string) => void,
): RecordedStep[] {
  const ids = [...new Set(exchanges.map(({ appId }) => appId))];
  if (!app && ids.length > 1)
    throw new Error(`--setup takes the recording of one app, and this one has ${ids.join(', ')}`);
  const id = app?.id ?? ids[0];
  const kept = new Set<RecordedExchange>();
  for (const exchange of exchanges.filter(({ appId }) => appId === id)) {
    const obstacle = obstacleTo(exchange, app);
    if (obstacle) warn(exchange, `it is left out, since ${obstacle}`);
    else kept.add(exchange);
  }
  if (kept.size === 0)
    throw new Error(
      `The recording holds no whole call${app ? ` of the app "${id}". Its apps: ${ids.join(', ') || 'none'}` : ''}`,
    );
  return steps.flatMap(({ entry, exchange }) => {
    if (!kept.has(exchange)) return [];
    const step = { exchange, entry: overTheWire(entry) };
    if (entry !== exchange.entries.at(-1) || !isUnfinished(exchange)) return [step];
    warn(exchange, 'it has no outcome, so its test closes the connection after its last entry');
    const closed = { ...entry, type: 'settled', outcome: 'closed', error: {} } as Entry;
    return [step, { exchange, entry: closed }];
  });
}
