import type { ProtocolEra, ServerContext } from '@modelcontextprotocol/server';
import { firstValueFrom, takeUntil, throwIfEmpty, type Observable } from 'rxjs';
import { cancelledByAgent } from '../protocol/errors.js';
import type { AgentProfile } from '../protocol/shapes.js';
import { toProtocolError } from './protocol-error.js';
import type { Service } from './service.js';
import { abandoned$, type Visitor } from './visitor.js';

/** One MCP request, with all that it takes to answer it. */
export interface ServedRequest {
  readonly service: Service;
  readonly era: ProtocolEra;
  readonly request: ServerContext;
  readonly visitor: Visitor;
  readonly client: AgentProfile;
  /** Resolves once a legacy client has handled the notifications that it was sent so far. */
  readonly reportsHandled?: (() => Promise<void>) | undefined;
}

/** The one value of a read or a completion, which ends with its request. */
export function requestedValue<T>(served: ServedRequest, start: () => Observable<T>): Promise<T> {
  const { service, request, visitor } = served;
  return firstValueFrom(
    service
      .invocation$(visitor.owner, start)
      .pipe(takeUntil(abandoned$(request, visitor)), throwIfEmpty(cancelledByAgent)),
  ).catch((error: unknown) => Promise.reject(toProtocolError(error)));
}
