import type { Duplex } from 'node:stream';
import { finalize, identity, type Observable } from 'rxjs';
import type { OnError } from '../../protocol/errors.js';
import type { Limits } from '../../protocol/limits.js';
import { holdWhile } from '../../rpc/hold-while.js';
import { streamOutlet, type Framing } from '../../rpc/node/stream-outlet.js';
import { Outbox } from '../../tesseron/outbox.js';
import type { Link } from '../../tesseron/peer.js';
import { batching } from './batching.js';

/** How long a closing connection may take to say goodbye. */
export const CLOSE_GRACE_MS = 1000;

export interface LinkSettings {
  /**
   * Which end this is. Only a host ever stops reading, because two ends that both stopped would
   * wait for ever.
   */
  readonly end: 'host' | 'agent';
  readonly limits: Limits;
  readonly onError: OnError;
}

/** What a WebSocket and a Unix socket do differently. */
export interface SocketFormat extends Framing<never> {
  readonly frames$: Observable<unknown>;
  readonly reader: { pause(): void; resume(): void };
  close(): void;
}

/** A link over a socket, under the rule for slow readers. */
export function socketLink(
  socket: Duplex,
  format: SocketFormat,
  { end, limits, onError }: LinkSettings,
): Link {
  const outlet = streamOutlet(socket, {
    ...format,
    writeText: batching(socket, (text) => format.writeText(text)),
  });
  const abort = (reason: Error): void => {
    socket.destroy();
    onError(reason);
  };
  const outbox = new Outbox({ ...outlet, abort }, limits, onError);
  const { isOverfull$ } = outbox;
  if (end === 'host')
    isOverfull$.subscribe((isOverfull) => {
      if (isOverfull) format.reader.pause();
      else if (socket.isPaused()) format.reader.resume();
    });
  const inbound$ = format.frames$.pipe(
    end === 'host' ? holdWhile(isOverfull$) : identity,
    finalize(() => {
      outbox.unsubscribe();
      outlet.flush();
      format.close();
    }),
  );
  return { inbound$, send: outbox.sendFrame };
}
