import { filter, map, tap, type Observable } from 'rxjs';
import { ErrorCode, TesseronError } from '../protocol/errors.js';
import { fromGateway } from '../protocol/from-gateway.js';
import { overLimit } from '../protocol/limits.js';
import type { GatewayMethod } from '../protocol/methods.js';
import { acceptCalls, type CallOf } from '../rpc/accept-calls.js';
import type { Call } from '../rpc/classify.js';
import { demultiplex } from '../rpc/demultiplex.js';
import type { Connection } from './connection.js';
import { afterClaim } from './handshake.js';
import type { AgentProfile } from '../protocol/shapes.js';
import { Invocation } from './invocation.js';
import { resourceServer } from './resource-server.js';

type GatewayCall = CallOf<GatewayMethod>;

/** Takes each call to its invocation, or to whatever else serves it. Emits the profile after each claim. */
export function route$(calls$: Observable<Call>, connection: Connection): Observable<AgentProfile> {
  const { app, peer } = connection;
  const invocations = new Map<string, Invocation>();

  // Subscribed ahead of every question, so that each invocation is cancelled before its questions fail.
  peer.transportClosed$.subscribe((error) => {
    for (const invocation of invocations.values()) invocation.settle('closed', error);
  });
  const serveResource = resourceServer(connection);

  function invoke(call: CallOf<'actions/invoke'>): unknown {
    const { name, input } = call.params;
    const action = app.actions.current.get(name);
    if (!action)
      return peer.refuse(
        call.id,
        new TesseronError(ErrorCode.ActionNotFound, `Action not found: ${name}`),
      );
    if (invocations.size >= peer.limits.invocations)
      return peer.refuse(call.id, overLimit(peer.limits, 'invocations'));
    return new Invocation(connection, action, call, invocations).start(input ?? {});
  }

  return calls$.pipe(
    acceptCalls(peer, fromGateway),
    demultiplex<GatewayCall>(invocations),
    // A cancel that gets this far names no open invocation, and is ignored.
    filter((call) => {
      if (call.method === 'actions/invoke') invoke(call);
      else if (call.id !== undefined) serveResource(call);
      return call.method === 'tesseron/claimed';
    }),
    map(({ params }) => afterClaim(connection, params)),
    tap((profile) => Object.assign(connection, profile)),
  );
}
