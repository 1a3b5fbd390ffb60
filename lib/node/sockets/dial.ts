import { connect } from 'node:net';
import { defer, map, Observable, of, take, throwIfEmpty } from 'rxjs';
import { WebSocket } from 'ws';
import { tooLate, type OnError } from '../../protocol/errors.js';
import { requestFrame } from '../../protocol/frames.js';
import { isRecord } from '../../protocol/json-values.js';
import type { Limits } from '../../protocol/limits.js';
import {
  BIND_SUBPROTOCOL_PREFIX,
  GATEWAY_ID_HEADER,
  GATEWAY_SUBPROTOCOL,
} from '../../tesseron/addresses.js';
import type { Link } from '../../tesseron/peer.js';
import { deadline } from '../../util/operators/deadline.js';
import { isLoopback } from '../../util/local-access.js';
import { mintId } from '../host/secrets.js';
import type { Manifest } from '../manifests/manifest.js';
import { unixLink } from './unix-link.js';
import { webSocketLink, webSocketSettings } from './websocket-link.js';

const gatewayId = mintId('gw_');

/** The host is there, and said no. The message is ours, since the host's might hold its code. */
export class DialRefused extends Error {
  constructor(status?: number) {
    super(
      status === 429
        ? 'The app is locked for a minute after too many wrong codes'
        : 'The app refused the connection: another agent may hold it',
    );
  }
}

/** Dials a host, and binds if it minted a claim. Emits the link, to be subscribed at once. */
export function dial$(
  { transport, hostMintedClaim }: Manifest,
  limits: Limits,
  onError: OnError,
): Observable<Link> {
  const code = hostMintedClaim?.code;
  return defer(() =>
    transport.kind === 'ws'
      ? dialWebSocket$(transport.url, code, limits, onError)
      : dialUnix$(transport.path, code, limits, onError),
  ).pipe(deadline(limits.handshakeMs, tooLate('The app did not take the connection')));
}

function dialWebSocket$(
  address: string,
  code: string | undefined,
  limits: Limits,
  onError: OnError,
): Observable<Link> {
  const url = new URL(address);
  if (!/^wss?:$/.test(url.protocol) || !isLoopback(url.hostname))
    throw new Error(`Refused to dial ${url.origin}: only loopback WebSockets are dialled`);
  return new Observable((subscriber) => {
    const subprotocols =
      code === undefined
        ? [GATEWAY_SUBPROTOCOL]
        : [GATEWAY_SUBPROTOCOL, BIND_SUBPROTOCOL_PREFIX + code];
    const webSocket = new WebSocket(url, subprotocols, {
      ...webSocketSettings(limits),
      headers: { [GATEWAY_ID_HEADER]: gatewayId },
    });
    webSocket.on('error', (error) => subscriber.error(error));
    webSocket.on('unexpected-response', (_, { statusCode }) =>
      subscriber.error(new DialRefused(statusCode)),
    );
    webSocket.on('upgrade', ({ socket }) =>
      webSocket.once('open', () => {
        subscriber.next(webSocketLink(webSocket, socket, { end: 'agent', limits, onError }));
        subscriber.complete();
      }),
    );
    return () => webSocket.readyState === WebSocket.CONNECTING && webSocket.terminate();
  });
}

function dialUnix$(
  path: string,
  code: string | undefined,
  limits: Limits,
  onError: OnError,
): Observable<Link> {
  // The path goes in an option, because Node would take a bare path of digits for a TCP port.
  const link = unixLink(connect({ path }), { end: 'agent', limits, onError });
  if (code === undefined) return of(link);
  link.send(requestFrame('bind', 'tesseron/bind', { code }));
  return link.inbound$.pipe(
    take(1),
    map((answer) => {
      if (isRecord(answer) && isRecord(answer.result) && answer.result.ok === true) return link;
      throw new DialRefused();
    }),
    throwIfEmpty(() => new DialRefused()),
  );
}
