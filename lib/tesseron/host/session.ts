import { Observable, type OperatorFunction } from 'rxjs';
import { internalsOf, type App } from '../../core/app/app.js';
import type { Principal } from '../../core/app/principal.js';
import type { Frame } from '../../protocol/frames.js';
import { resolveLimits, type Limits } from '../../protocol/limits.js';
import { assertSendable } from '../../rpc/json.js';
import { attempt } from '../../util/operators/contain.js';
import type { HostState } from './handshake.js';
import { serve$ } from './serve.js';

/** The options of `session()`. */
export interface SessionOptions {
  /** The limits on bytes are not here: they belong to the transport. */
  readonly limits?: Partial<
    Pick<Limits, 'nesting' | 'invocations' | 'subscriptions' | 'heldFrames' | 'handshakeMs'>
  >;
  /** Who the agent acts for. A session brings no token, so this is the host's word. */
  readonly principal?: Principal;
  /** Hears the claim code, and then who claimed the session. */
  readonly onState?: (state: HostState) => void;
}

/**
 * The whole protocol as an operator, from parsed inbound frames to outbound frames, for a
 * transport of your own. Each subscription is one connection, and starts with a hello. The source
 * ending is the transport closing. The output completes when the connection should close, and
 * never errors: the cause goes to the app's `onError`.
 *
 * ```ts
 * inbound$.pipe(session(app)).subscribe((frame) => port.postMessage(JSON.stringify(frame)));
 * ```
 */
export function session(
  app: App,
  { limits: settings, onState, principal }: SessionOptions = {},
): OperatorFunction<unknown, Frame> {
  const { onError } = internalsOf(app);
  const limits = resolveLimits(settings);
  return (inbound$) =>
    new Observable((outbound) => {
      const send = (frame: Frame): void => {
        assertSendable(frame, limits.nesting);
        outbound.next(frame);
      };
      return serve$(app, { inbound$, send }, { limits, principal, inMemory: true }).subscribe({
        next: (state) => attempt(() => onState?.(state), onError),
        complete: () => outbound.complete(),
      });
    });
}
