import type { Agent } from '../protocol/shapes.js';

/** Names the call, read or subscription that a frame is about, in a test that has several. */
export interface Addressed {
  /** Default: `'1'`. */
  readonly id?: string;
}

export const DEFAULT_ID = '1';

export const TEST_AGENT: Agent = { id: 'test-agent', name: 'Test agent' };

/** As a socket would deliver it. */
export const throughJson = <T>(value: T): T => JSON.parse(JSON.stringify(value)) as T;
