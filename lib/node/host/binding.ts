import type { ListenOptions, Server } from 'node:net';
import { Observable } from 'rxjs';
import type { OnError } from '../../protocol/errors.js';
import type { Limits } from '../../protocol/limits.js';
import { messageOf } from '../../protocol/message-of.js';
import type { Link } from '../../tesseron/peer.js';
import { errorCode } from '../error-code.js';
import type { Endpoint } from '../manifests/manifest.js';
import type { ClaimGate } from './claim-gate.js';

export interface GatewayLink extends Link {
  /** An id that a gateway may send on all of its connections. It proves nothing. */
  readonly gatewayId?: string;
}

export interface BindingSettings {
  readonly gate: ClaimGate;
  readonly limits: Limits;
  readonly port: number;
  readonly onError: OnError;
  /** Takes a gateway that passed the gate, and subscribes to it at once. */
  readonly onLink: (link: GatewayLink) => void;
}

/** Listens for gateways. Emits its endpoint once, and stops on unsubscribe. */
export type Binding = (settings: BindingSettings) => Observable<Endpoint>;

/**
 * Emits once the server listens, and closes it on unsubscribe. A later error, such as a failed
 * accept, ends nothing.
 */
export function listening$(
  server: Server,
  address: ListenOptions,
  onError: OnError,
): Observable<void> {
  return new Observable((subscriber) => {
    server.on('error', (cause) => {
      if (server.listening) onError(cause);
      else
        subscriber.error(
          Object.assign(new Error(`Cannot listen: ${messageOf(cause)}`, { cause }), {
            code: errorCode(cause),
          }),
        );
    });
    // Node looks the host up first, so the server may start listening after it was told to close.
    server.listen(address, () => (subscriber.closed ? server.close() : subscriber.next()));
    return () => server.close();
  });
}
