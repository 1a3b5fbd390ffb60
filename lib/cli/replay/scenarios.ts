import { cancelledByAgent } from '../../protocol/errors.js';
import type { Entry, EntryOf } from '../recording/entry.js';
import type { RecordedExchange, RecordedStep } from '../recording/read-recording.js';

/** What the agent did. A `cancel`, a `close` and a `read` are known only by their outcomes. */
type MoveKind = 'invoke' | 'read' | 'answer' | 'cancel' | 'close';

export interface AgentMove {
  readonly kind: MoveKind;
  /** Since the step before it. */
  readonly delayMs: number;
  /** Whether the app only waited for the agent meanwhile, which real time need not repeat. */
  readonly wasAwaited: boolean;
}

/** A move of the agent, or else something that the app gave. */
export interface ReplayStep extends RecordedStep {
  readonly move?: AgentMove;
}

/** Calls that overlap, and so make one test. */
export interface Scenario {
  readonly exchanges: RecordedExchange[];
  readonly steps: ReplayStep[];
  /** Its test checks no progress and no logs. */
  readonly ignoresReports?: boolean;
}

export const promptOf = ({ name, entries: [first] }: RecordedExchange): string | undefined =>
  first?.type === 'started' ? /^prompt:(.*)$/s.exec(name)?.[1] : undefined;

/** What a test gives to `read`: a resource's name, or the URI that a template was read at. */
export function addressOf({ resourceName, template }: EntryOf<'read'>): string {
  if (!template) return resourceName;
  const { uri, params } = template;
  return uri.replace(/\{([+?]?)(.*?)\}/g, (_, kind: string, names: string) => {
    if (kind !== '?') {
      const value = encodeURIComponent(params[names] ?? '');
      return kind === '+' ? value.replaceAll('%2F', '/') : value;
    }
    const query = new URLSearchParams(
      Object.entries(params).filter(([name]) => names.split(',').includes(name)),
    );
    return query.size > 0 ? `?${query.toString()}` : '';
  });
}

/** Why the recording cannot be a test of this scenario, if it cannot. */
export function gapIn({ steps }: Scenario): string | undefined {
  for (const { entry } of steps) {
    if (entry.type === 'started' && entry.incomplete) return entry.incomplete;
    if (isCutInput(entry)) return 'the recording lacks the end of what the agent sent';
  }
  return undefined;
}

const isCutInput = (entry: Entry): boolean =>
  /\[not recorded: \d+ more /.test(
    JSON.stringify([
      entry.type === 'started' && entry.input,
      entry.type === 'answer' && entry.answer,
    ]),
  );

/** A scenario with a gap, without its reports. Later tests may need its effect on the app. */
export const forItsEffect = ({ exchanges, steps }: Scenario): Scenario | undefined =>
  steps.some(({ entry }) => isCutInput(entry))
    ? undefined
    : {
        exchanges,
        steps: steps.filter(({ entry }) => entry.type !== 'progress' && entry.type !== 'log'),
        ignoresReports: true,
      };

function moveKindOf(entry: Entry): MoveKind | undefined {
  if (entry.type === 'started') return 'invoke';
  if (entry.type === 'read' || entry.type === 'answer') return entry.type;
  if (entry.type !== 'settled') return undefined;
  if (entry.outcome === 'closed') return 'close';
  // The app itself cancels a call that a newer one supersedes, and says so.
  const { message } = cancelledByAgent();
  const isByAgent = entry.outcome === 'cancelled' && (entry.error?.message ?? message) === message;
  return isByAgent ? 'cancel' : undefined;
}

function delayOf(kind: MoveKind, pauseMs: number): number {
  // Real timers run late, so after the whole pause the app might have gone a step further.
  const ms = kind === 'cancel' || kind === 'close' ? pauseMs / 2 : pauseMs;
  const unit = 10 ** Math.max(0, Math.floor(Math.log10(ms)) - 1);
  const shortest = kind === 'invoke' || kind === 'read' ? 0 : 1;
  return Math.max(shortest, Math.floor(ms / unit) * unit);
}

/** Cuts steps into scenarios. Each exchange must be whole, from its start to its outcome. */
export function scenariosOf(recorded: readonly RecordedStep[]): Scenario[] {
  const scenarios: Scenario[] = [];
  const [open, waiting] = [new Set<RecordedExchange>(), new Set<RecordedExchange>()];
  for (const { entry, exchange } of recorded) {
    if (open.size === 0) scenarios.push({ exchanges: [], steps: [] });
    const { exchanges, steps } = scenarios.at(-1)!;
    const kind = moveKindOf(entry);
    if (kind) {
      const pauseMs = Math.max(0, entry.at - (steps.at(-1)?.entry ?? entry).at);
      const wasAwaited = waiting.size === open.size;
      steps.push({ entry, exchange, move: { kind, delayMs: delayOf(kind, pauseMs), wasAwaited } });
    }
    if (kind !== 'invoke' && kind !== 'answer') steps.push({ entry, exchange });
    if (kind === 'invoke' || kind === 'read') exchanges.push(exchange);

    if (entry.type === 'started') open.add(exchange);
    else if (entry.type === 'settled') open.delete(exchange);
    if (entry.type === 'question') waiting.add(exchange);
    else waiting.delete(exchange);
  }
  return scenarios;
}
