import { merge } from 'rxjs';
import type { App } from '../../core/app/app.js';
import type { TraceDetail } from '../../core/call/events.js';
import { ALL_CAPABILITIES } from '../../protocol/shapes.js';
import { recordedEntry } from '../../recording/to-recording.js';
import { connectInMemory } from '../../testing/memory-connection.js';
import { TEST_AGENT } from '../../testing/wire.js';
import { entryShape, type Entry } from '../recording/entry.js';
import type { RecordedExchange } from '../recording/read-recording.js';
import type { RecordedConnection } from './connections.js';
import { ExchangePlayer, type ConnectedAgent } from './exchange-player.js';
import { ReplayClock } from './replay-clock.js';
import type { ReplayStep, Scenario } from './scenarios.js';

export interface Moment {
  readonly ms: number;
  /** Its place among all that happened in the run. */
  readonly order: number;
}

interface Observation extends Moment {
  readonly entry: Entry;
}

export interface ScenarioRun {
  /** When the agent made each move, and when the run stopped waiting for each other step. */
  readonly moments: ReadonlyMap<ReplayStep, Moment>;
  /** What the app gave for each step, if anything. */
  readonly observed: ReadonlyMap<ReplayStep, Observation>;
  /** What it gave that the recording lacks. */
  readonly extras: ReadonlyMap<RecordedExchange, Entry[]>;
  readonly isVirtual: boolean;
  readonly changesLists: boolean;
  readonly durationMs: number;
}

/** The steps of an exchange that the app has yet to give, by type, the next one last. */
type Awaited = Partial<Record<Entry['type'], ReplayStep[]>>;

const SLACK_MS = 100;

/** Plays the agent's side of a scenario against the app, once. */
export async function runScenario(
  app: App,
  { exchanges, steps, ignoresReports }: Scenario,
  connections: ReadonlyMap<RecordedExchange, RecordedConnection>,
): Promise<ScenarioRun> {
  const clock = new ReplayClock();
  const [moments, observed] = [new Map<ReplayStep, Moment>(), new Map<ReplayStep, Observation>()];
  const extras = new Map(exchanges.map((exchange): [RecordedExchange, Entry[]] => [exchange, []]));
  const awaited = new Map(exchanges.map((exchange): [RecordedExchange, Awaited] => [exchange, {}]));
  for (const step of steps.toReversed())
    if (!step.move) (awaited.get(step.exchange)![step.entry.type] ??= []).push(step);
  const places = new Map(steps.map((step, place) => [step, place]));
  /** The place of the furthest question or outcome that each exchange has reached. */
  const reached = new Map<RecordedExchange, number>();
  let [order, changesLists] = [0, false];

  function observe(exchange: RecordedExchange, detail: TraceDetail): void {
    if (detail.type === 'started' || detail.type === 'answer' || clock.closed) return;
    if (ignoresReports && (detail.type === 'progress' || detail.type === 'log')) return;
    const entry = entryShape.parse(recordedEntry({ at: 0, appId: app.id, ...detail }));
    const moment = { ms: clock.stamp(), order: order++ };
    const step = awaited.get(exchange)![entry.type]?.pop();
    if (!step) {
      extras.get(exchange)!.push(entry);
      return;
    }
    observed.set(step, { ...moment, entry });
    if (entry.type === 'question' || entry.type === 'settled')
      reached.set(exchange, places.get(step)!);
  }

  function connect({
    options: { agent = TEST_AGENT, ...options },
  }: RecordedConnection): ConnectedAgent {
    const capabilities = { ...ALL_CAPABILITIES, ...options.capabilities };
    const { handle, close } = connectInMemory(app, { agent, capabilities }, options);
    const listChanged$ = merge(handle.actions.changed$, handle.resources.changed$);
    clock.add(listChanged$.subscribe(() => (changesLists = true)));
    clock.add(close);
    return { agent, capabilities, handle, close };
  }

  const players = new Map<RecordedExchange, ExchangePlayer>();
  for (const connection of new Set(connections.values())) {
    const connected = connect(connection);
    for (const exchange of connection.exchanges)
      players.set(
        exchange,
        new ExchangePlayer(exchange, connected, (detail) => observe(exchange, detail)),
      );
  }

  const latestAt = new Map<RecordedExchange, number>();
  let lastMover: RecordedConnection | undefined;
  for (const [place, step] of steps.entries()) {
    const { entry, exchange, move } = step;
    if (move) {
      // Marbles have no order between two connections' moves in one millisecond.
      const shortest = lastMover && lastMover !== connections.get(exchange) ? 1 : 0;
      const delayMs = move.wasAwaited && !clock.isVirtual ? 0 : move.delayMs;
      await clock.wait(Math.max(shortest, delayMs));
      lastMover = connections.get(exchange);
    } else {
      const isPast = (): boolean => observed.has(step) || (reached.get(exchange) ?? -1) > place;
      await clock.until(isPast, entry.at - (latestAt.get(exchange) ?? entry.at) + SLACK_MS);
    }
    latestAt.set(exchange, entry.at);
    moments.set(step, { ms: clock.ms, order: order++ });
    if (move) clock.run(() => players.get(exchange)!.play(step));
  }
  clock.finish();
  clock.unsubscribe();
  const { isVirtual, ms: durationMs } = clock;
  return { moments, observed, extras, isVirtual, changesLists, durationMs };
}
