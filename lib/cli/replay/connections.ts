import { isDeepStrictEqual } from 'node:util';
import type { Principal } from '../../core/app/principal.js';
import type { Agent, Capabilities } from '../../protocol/shapes.js';
import { TEST_AGENT } from '../../testing/wire.js';
import type { RecordedExchange } from '../recording/read-recording.js';
import type { Scenario } from './scenarios.js';

/** The options of `marbleSession` and `testAgent` that stand for one recorded caller. */
export interface CallerOptions {
  readonly agent?: Agent;
  readonly principal?: Principal;
  readonly capabilities?: Partial<Capabilities>;
  readonly dialogs?: false | undefined;
}

export interface RecordedConnection {
  readonly options: CallerOptions;
  readonly exchanges: RecordedExchange[];
}

/**
 * A recording does not say what an agent could do. One that was not asked is taken to be unable,
 * since a confirmation is then false with no question to show for it.
 */
function callerOf({ entries }: RecordedExchange): CallerOptions {
  const first = entries[0]!;
  if (first.type !== 'started') return { principal: first.principal };
  const wasAsked = (kind: string): boolean =>
    entries.some((entry) => entry.type === 'question' && entry.kind === kind);
  return {
    agent: isDeepStrictEqual(first.agent, TEST_AGENT) ? undefined : first.agent,
    principal: first.principal,
    capabilities: { sampling: wasAsked('sample'), elicitation: wasAsked('elicit') },
    // The test gives the recorded answer, even if a dialog of the app's gave it at the time.
    dialogs: wasAsked('elicit') ? false : undefined,
  };
}

/** The connection of each exchange: one for each caller, and one for calls that closed together. */
export function connectionsOf({
  exchanges,
  steps,
}: Scenario): Map<RecordedExchange, RecordedConnection> {
  const closings = new Map<RecordedExchange, number>();
  let closing = 0;
  for (const { entry, exchange } of steps) {
    if (entry.type === 'settled' && entry.outcome === 'closed') closings.set(exchange, closing);
    else closing++;
  }
  const connections = new Map<string, RecordedConnection>();
  return new Map(
    exchanges.map((exchange) => {
      const options = callerOf(exchange);
      const key = JSON.stringify([options, closings.get(exchange)]);
      const connection = connections.get(key) ?? { options, exchanges: [] };
      connections.set(key, connection);
      connection.exchanges.push(exchange);
      return [exchange, connection];
    }),
  );
}
