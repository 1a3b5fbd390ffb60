import { isDeepStrictEqual } from 'node:util';
import type { Principal } from '../../core/principal.js';
import type { Agent, Capabilities } from '../../protocol/shapes.js';
import { TEST_AGENT } from '../../testing/wire.js';
import type { Entry } from '../recording/entry.js';
import type { Exchange } from '../recording/read-recording.js';
import type { Scene } from './scenes.js';

/** The options of `marbleSession` and `testAgent` that stand for one recorded caller. */
export interface CallerOptions {
  readonly agent?: Agent;
  readonly principal?: Principal;
  readonly capabilities?: Partial<Capabilities>;
}

export interface Connection {
  readonly options: CallerOptions;
  readonly exchanges: Exchange[];
}

/** What an entry proves that its caller could do, whatever the caller said. */
function capabilityUsedBy(entry: Entry): keyof Capabilities | undefined {
  // A trace has progress even if the agent takes none, and the test should check it.
  if (entry.type === 'progress') return 'streaming';
  if (entry.type === 'question') return entry.kind === 'sample' ? 'sampling' : 'elicitation';
  return undefined;
}

function callerOf({ entries }: Exchange): CallerOptions {
  const first = entries[0]!;
  if (first.type !== 'started') return { principal: first.principal };
  const used = new Set(entries.map(capabilityUsedBy));
  const can = (name: keyof Capabilities): boolean => used.has(name) || !!first.capabilities?.[name];
  const unlessUsual = (name: keyof Capabilities): false | undefined =>
    !first.capabilities || can(name) ? undefined : false;
  return {
    agent: isDeepStrictEqual(first.agent, TEST_AGENT) ? undefined : first.agent,
    principal: first.principal,
    capabilities: {
      sampling: can('sampling'),
      elicitation: can('elicitation'),
      streaming: unlessUsual('streaming'),
      subscriptions: unlessUsual('subscriptions'),
    },
  };
}

/** The connection of each exchange: one for each caller, and one for calls that closed together. */
export function connectionsOf({ exchanges, beats }: Scene): Map<Exchange, Connection> {
  const closings = new Map<Exchange, number>();
  let closing = 0;
  for (const { entry, exchange } of beats) {
    if (entry.type === 'settled' && entry.outcome === 'closed') closings.set(exchange, closing);
    else closing++;
  }
  const connections = new Map<string, Connection>();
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
