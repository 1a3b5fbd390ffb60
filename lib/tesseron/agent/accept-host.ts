import {
  catchError,
  concatMap,
  connect,
  defer,
  EMPTY,
  filter,
  map,
  mergeMap,
  take,
  type Observable,
} from 'rxjs';
import { ErrorCode, hasCode, TesseronError, tooLate } from '../../protocol/errors.js';
import {
  isCompatibleVersion,
  PROTOCOL_VERSION,
  type Agent,
  type Capabilities,
  type Credentials,
  type Welcome,
} from '../../protocol/shapes.js';
import type { Call } from '../../rpc/classify.js';
import { deadline } from '../../util/operators/deadline.js';
import { acceptCalls } from '../accept-calls.js';
import { greetings } from '../from-host.js';
import type { Hello } from '../methods.js';
import type { Peer } from '../peer.js';

/** A hello, or a resume if it has credentials. */
export type Greeting = Hello & Partial<Credentials>;

export interface Admission<T> {
  readonly welcome: Omit<Welcome, 'protocolVersion'>;
  /** Runs the session, once the welcome has left. */
  readonly serve: (calls$: Observable<Call>) => Observable<T>;
}

export const resumeFailed = (): TesseronError =>
  new TesseronError(ErrorCode.ResumeFailed, 'This session cannot be resumed');

/** Tells a host who has claimed it. */
export const sendClaim = (peer: Peer, agent: Agent, agentCapabilities: Capabilities): void =>
  peer.notify('tesseron/claimed', { agent, claimedAt: Date.now(), agentCapabilities });

/**
 * The agent's side of the handshake. `admit` decides on each greeting. After a refused resume the
 * host may still say hello; any other refusal is an error that closes the connection.
 */
export function acceptHost<T>(
  peer: Peer,
  admit: (greeting: Greeting) => Observable<Admission<T>>,
): Observable<T> {
  const admit$ = (greeting: Greeting): Observable<Admission<T>> =>
    defer(() => {
      if (isCompatibleVersion(greeting.protocolVersion)) return admit(greeting);
      const versions = `The host speaks protocol ${JSON.stringify(greeting.protocolVersion)}, this gateway ${PROTOCOL_VERSION}`;
      throw new TesseronError(ErrorCode.ProtocolMismatch, versions);
    });

  return peer.calls$.pipe(
    connect((calls$) =>
      calls$.pipe(
        filter(({ id }) => id !== undefined),
        acceptCalls(peer, greetings),
        concatMap(({ id, params }) =>
          admit$(params).pipe(
            map((admission) => ({ id, ...admission })),
            catchError((error: unknown) => {
              peer.refuse(id, error);
              if (hasCode(error, ErrorCode.ResumeFailed)) return EMPTY;
              throw error;
            }),
          ),
        ),
        deadline(peer.limits.handshakeMs, tooLate('No valid hello came')),
        take(1),
        mergeMap(({ id, welcome, serve }) => {
          peer.respond(id, { ...welcome, protocolVersion: PROTOCOL_VERSION });
          return serve(calls$);
        }),
      ),
    ),
  );
}
