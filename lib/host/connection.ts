import type { Peer } from '../rpc/peer.js';
import type { AppInternals } from '../core/app.js';
import type { AgentProfile } from '../protocol/shapes.js';
import type { Guard } from './result.js';

/** What everything in one welcomed session shares. Each connection has its own, so a leftover handler cannot reach the next. */
export interface Connection extends Guard, AgentProfile {
  readonly app: AppInternals;
  readonly peer: Peer;
  readonly origin: string;
}
