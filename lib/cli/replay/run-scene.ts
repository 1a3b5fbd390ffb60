import { merge } from 'rxjs';
import type { App } from '../../core/app.js';
import type { TraceDetail } from '../../core/events.js';
import { recordedEntry } from '../../core/recording.js';
import { ALL_CAPABILITIES } from '../../protocol/shapes.js';
import { connectInMemory } from '../../testing/memory-connection.js';
import { TEST_AGENT } from '../../testing/wire.js';
import { entryShape, type Entry } from '../recording/entry.js';
import type { Exchange } from '../recording/read-recording.js';
import { Actor, type Stage } from './actor.js';
import type { Connection } from './connections.js';
import { ReplayClock } from './replay-clock.js';
import type { Beat, Scene } from './scenes.js';

export interface Moment {
  readonly ms: number;
  /** Its place among all that happened in the run. */
  readonly order: number;
}

export interface Heard extends Moment {
  readonly entry: Entry;
}

export interface Run {
  /** When the agent made each move, and when the run stopped waiting for each other beat. */
  readonly moments: ReadonlyMap<Beat, Moment>;
  /** What the app gave for each beat, if anything. */
  readonly heard: ReadonlyMap<Beat, Heard>;
  /** What it gave that the recording lacks. */
  readonly extras: ReadonlyMap<Exchange, Entry[]>;
  readonly isVirtual: boolean;
  readonly changesLists: boolean;
  readonly durationMs: number;
}

/** The beats of an exchange that the app has yet to give, by type, the next one last. */
type Awaited = Partial<Record<Entry['type'], Beat[]>>;

const SLACK_MS = 100;

/** Plays the agent's side of a scene against the app, once. */
export async function runScene(
  app: App,
  { exchanges, beats }: Scene,
  connections: ReadonlyMap<Exchange, Connection>,
): Promise<Run> {
  const clock = new ReplayClock();
  const [moments, heard] = [new Map<Beat, Moment>(), new Map<Beat, Heard>()];
  const extras = new Map(exchanges.map((exchange): [Exchange, Entry[]] => [exchange, []]));
  const awaited = new Map(exchanges.map((exchange): [Exchange, Awaited] => [exchange, {}]));
  for (const beat of beats.toReversed())
    if (!beat.move) (awaited.get(beat.exchange)![beat.entry.type] ??= []).push(beat);
  const places = new Map(beats.map((beat, place) => [beat, place]));
  /** The place of the furthest question or outcome that each exchange has reached. */
  const reached = new Map<Exchange, number>();
  let [order, changesLists] = [0, false];

  function hear(exchange: Exchange, detail: TraceDetail): void {
    if (detail.type === 'started' || detail.type === 'answer' || clock.closed) return;
    const entry = entryShape.parse(recordedEntry({ at: 0, appId: app.id, ...detail }));
    const moment = { ms: clock.stamp(), order: order++ };
    const beat = awaited.get(exchange)![entry.type]?.pop();
    if (!beat) return void extras.get(exchange)!.push(entry);
    heard.set(beat, { ...moment, entry });
    if (entry.type === 'question' || entry.type === 'settled')
      reached.set(exchange, places.get(beat)!);
  }

  function stageOf({ options: { agent = TEST_AGENT, principal, ...options } }: Connection): Stage {
    const capabilities = { ...ALL_CAPABILITIES, ...options.capabilities };
    const { handle, close } = connectInMemory(app, { agent, capabilities }, principal);
    const listChanged$ = merge(handle.actions.changed$, handle.resources.changed$);
    clock.add(listChanged$.subscribe(() => (changesLists = true)));
    clock.add(close);
    return { agent, capabilities, handle, close };
  }

  const actors = new Map<Exchange, Actor>();
  for (const connection of new Set(connections.values())) {
    const stage = stageOf(connection);
    for (const exchange of connection.exchanges)
      actors.set(exchange, new Actor(exchange, stage, (detail) => hear(exchange, detail)));
  }

  const latestAt = new Map<Exchange, number>();
  let lastMover: Connection | undefined;
  for (const [place, beat] of beats.entries()) {
    const { entry, exchange, move } = beat;
    if (move) {
      // Marbles have no order between two connections' moves in one millisecond.
      const shortest = lastMover && lastMover !== connections.get(exchange) ? 1 : 0;
      const delayMs = move.wasAwaited && !clock.isVirtual ? 0 : move.delayMs;
      await clock.wait(Math.max(shortest, delayMs));
      lastMover = connections.get(exchange);
    } else {
      const isPast = (): boolean => heard.has(beat) || (reached.get(exchange) ?? -1) > place;
      await clock.until(isPast, entry.at - (latestAt.get(exchange) ?? entry.at) + SLACK_MS);
    }
    latestAt.set(exchange, entry.at);
    moments.set(beat, { ms: clock.ms, order: order++ });
    if (move) clock.run(() => actors.get(exchange)!.play(beat));
  }
  clock.finish();
  clock.unsubscribe();
  const { isVirtual, ms: durationMs } = clock;
  return { moments, heard, extras, isVirtual, changesLists, durationMs };
}
