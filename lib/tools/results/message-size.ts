import { MIB } from '../../protocol/limits.js';

/** MCP's stdio closes on a message over 10 MiB. The margin is for whatever shares its chunk. */
export const MAX_MESSAGE_BYTES = 9.75 * MIB;
export const MAX_RESULT_BYTES = 8 * MIB;

export const jsonBytes = (value: unknown): number =>
  new TextEncoder().encode(JSON.stringify(value)).length;

export const tooLarge = (what: string, bytes: number): Error =>
  new Error(
    `${what} is too large for MCP: it takes ${(bytes / MIB).toFixed(1)} MiB, and the limit is 8 MiB. Ask for less at a time.`,
  );
