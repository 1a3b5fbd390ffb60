import type { IncomingMessage, ServerResponse } from 'node:http';
import type { AbstractHttpAdapter } from '@nestjs/core';
import type { PlatformRequest } from '../platform-request.js';

export type Serve = (request: PlatformRequest, req: IncomingMessage, res: ServerResponse) => void;

/**
 * How a route gets on one HTTP platform, behind the application's middleware and with its body
 * unread. The endpoint has a limit of its own, and answers a malformed body in JSON-RPC's terms.
 */
export interface Platform {
  /** Runs before the application adds any middleware. */
  readonly prepare?: (adapter: AbstractHttpAdapter, path: string) => void;
  readonly mount: (adapter: AbstractHttpAdapter, path: string, serve: Serve) => void;
}
