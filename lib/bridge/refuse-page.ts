import type { IncomingMessage } from 'node:http';
import type { Duplex } from 'node:stream';
import { noop } from 'rxjs';
import { WebSocketServer } from 'ws';
import { refuseUpgrade } from '../node/sockets/upgrade.js';
import { webSocketSettings } from '../node/sockets/websocket-link.js';
import type { OnError } from '../protocol/errors.js';
import { DEFAULT_LIMITS } from '../protocol/limits.js';
import { EXPLAIN_QUERY, REFUSED_CLOSE_CODE } from '../tesseron/addresses.js';
import { isLoopback } from '../util/local-access.js';

/** Any website can knock under endless names, and must not fill the memory or the log. */
const MOST_REPORTS = 100;
const LONGEST_ORIGIN = 200;

type RefusePage = (request: IncomingMessage, socket: Duplex, head: Buffer, reason: string) => void;

/** Turns pages away. `onError` hears once of each origin, since a page keeps retrying. */
export function pageRefuser(onError: OnError): RefusePage {
  const reported = new Set<string>();
  const explainer = new WebSocketServer({
    ...webSocketSettings({ ...DEFAULT_LIMITS, frameBytes: DEFAULT_LIMITS.unboundFrameBytes }),
    noServer: true,
  });
  return (request, socket, head, reason) => {
    const { origin, host } = request.headers;
    const page = JSON.stringify((origin ?? host ?? '').slice(0, LONGEST_ORIGIN));
    const message = `The bridge refused a page of ${page}. ${reason}`;
    if (!reported.has(message) && reported.size < MOST_REPORTS) {
      reported.add(message);
      onError(new Error(message));
    }
    const isAsked = request.url?.endsWith(EXPLAIN_QUERY) === true;
    if (!isAsked || !isLoopback(request.socket.remoteAddress ?? ''))
      return refuseUpgrade(socket, 403, reason);
    explainer.handleUpgrade(request, socket, head, (webSocket) =>
      webSocket.on('error', noop).close(REFUSED_CLOSE_CODE, reason),
    );
  };
}
