import { createServer } from 'node:http';
import type { AddressInfo, Socket } from 'node:net';
import { defer, finalize, map } from 'rxjs';
import { WebSocketServer } from 'ws';
import {
  BIND_SUBPROTOCOL_PREFIX,
  GATEWAY_ID_HEADER,
  GATEWAY_SUBPROTOCOL,
} from '../../tesseron/addresses.js';
import { offeredSubprotocols, refuseUpgrade } from '../sockets/upgrade.js';
import { webSocketLink, webSocketSettings } from '../sockets/websocket-link.js';
import { listening$, type Binding } from './binding.js';
import { Lobby } from './lobby.js';

export const webSocketBinding: Binding = ({ gate, limits, port, onError, onLink }) =>
  defer(() => {
    const lobby = new Lobby(limits.handshakeMs);
    const webSockets = new WebSocketServer({
      ...webSocketSettings(limits),
      noServer: true,
      handleProtocols: () => GATEWAY_SUBPROTOCOL,
    });
    const server = createServer(
      { maxHeaderSize: Math.min(limits.unboundFrameBytes, 2 ** 30) },
      (_, response) => response.writeHead(426, { connection: 'close' }).end(),
    );
    server.on('connection', (socket) => lobby.enter(socket));
    server.on('upgrade', (request, socket: Socket, head) => {
      // Only a browser sends an Origin, and any website can make a browser dial this port.
      if (request.headers.origin !== undefined)
        return refuseUpgrade(socket, 403, 'A web page cannot be a gateway');
      const offered = offeredSubprotocols(request);
      if (!offered.includes(GATEWAY_SUBPROTOCOL)) return socket.destroy();
      const binds = offered.filter((name) => name.startsWith(BIND_SUBPROTOCOL_PREFIX));
      const refusal = gate.check(binds.map((name) => name.slice(BIND_SUBPROTOCOL_PREFIX.length)));
      if (refusal) return refuseUpgrade(socket, refusal.status, refusal.message);
      return webSockets.handleUpgrade(request, socket, head, (webSocket) => {
        lobby.leave(socket);
        const link = webSocketLink(webSocket, socket, { end: 'host', limits, onError });
        onLink({ ...link, gatewayId: request.headers[GATEWAY_ID_HEADER]?.toString() });
      });
    });
    return listening$(server, { host: '127.0.0.1', port }, onError).pipe(
      map(() => ({
        kind: 'ws' as const,
        url: `ws://127.0.0.1:${(server.address() as AddressInfo).port}/`,
      })),
      finalize(() => lobby.unsubscribe()),
    );
  });
