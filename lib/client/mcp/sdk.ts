import type * as sdk from '@modelcontextprotocol/client';
import { handlerError } from '../../protocol/errors.js';

export type Sdk = typeof sdk;

/** The SDK is an optional peer, and most of a page's weight, so it is loaded at the first use. */
export const loadSdk = (): Promise<Sdk> =>
  import('@modelcontextprotocol/client').catch((cause: unknown) => {
    const cure = 'npm install @modelcontextprotocol/client';
    throw handlerError(`An MCP client needs MCP's SDK, which did not load. Run: ${cure}`, cause);
  });
