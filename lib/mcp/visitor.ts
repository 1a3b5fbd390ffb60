import type { ServerContext } from '@modelcontextprotocol/server';
import { fromEvent, merge, NEVER, of, type Observable } from 'rxjs';
import type { ServedApps } from './settings.js';

/** Whoever sent one request. */
export interface Visitor {
  /** The apps as this principal may see them. */
  readonly apps: ServedApps;
  /** The principal's id, under which all that outlives the request is kept and counted. */
  readonly owner: string;
  /** Fires, and replays, if the connection that carries the request is lost. */
  readonly dropped$?: Observable<unknown>;
}

/** The owner of everything on a server that knows no principals. */
export const ANYONE = '';

export const cancelled$ = ({ mcpReq: { signal } }: ServerContext): Observable<unknown> =>
  signal.aborted ? of(undefined) : fromEvent(signal, 'abort');

/** Fires once nobody waits for the answer to this request. */
export const abandoned$ = (request: ServerContext, visitor: Visitor): Observable<unknown> =>
  merge(cancelled$(request), visitor.dropped$ ?? NEVER);
