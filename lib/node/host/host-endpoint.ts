import { defer, finalize, map, of, repeat, Subject, switchMap, type Observable } from 'rxjs';
import type { Principal } from '../../core/app/principal.js';
import type { OnError } from '../../protocol/errors.js';
import type { Limits } from '../../protocol/limits.js';
import type { HostState } from '../../tesseron/host/handshake.js';
import { ManifestFile } from '../manifests/manifest-file.js';
import { defaultManifestDir, type Endpoint, type MintedClaim } from '../manifests/manifest.js';
import type { GatewayLink } from './binding.js';
import { claimCycle$ } from './claim-cycle.js';
import { ClaimGate } from './claim-gate.js';
import { mintClaim, type Claim } from './secrets.js';
import { unixBinding } from './unix-binding.js';
import { webSocketBinding } from './websocket-binding.js';

/** The options of `listen()`. */
export interface ListenOptions {
  /** A WebSocket on loopback, or a Unix socket. Default: `'ws'`. */
  readonly transport?: 'ws' | 'uds';
  /** Who mints the claim code. A `'host'`, the default, shows it before any gateway connects. */
  readonly claim?: 'host' | 'gateway';
  /** The WebSocket's port. Default: one that the system picks. */
  readonly port?: number;
  /** Mints each claim, in place of the secure default. A code works once: give new ones. */
  readonly mint?: () => Claim;
  /** Where the manifest goes, or `false` for none. Default: `~/.tesseron/instances`. */
  readonly manifestDir?: string | false;
  readonly limits?: Partial<Limits>;
  /** Who every call is made for, as `ctx.principal` and `allow` see it. Default: nobody. */
  readonly principal?: Principal;
}

/** A host's state, and where gateways reach it. */
export type ListenState = HostState & { readonly endpoint: Endpoint };

/** What stands behind an endpoint: an app in this process, or a browser tab. */
export interface Service {
  readonly app: { id: string; name: string };
  readonly limits: Limits;
  readonly onError: OnError;
  /** Serves one gateway, and completes when it has left. */
  readonly serve$: (link: GatewayLink) => Observable<HostState>;
}

/** A socket, a claim gate and a manifest, which let one gateway after another reach a service. */
export function hostEndpoint$(
  { app, limits, onError, serve$ }: Service,
  options: ListenOptions,
): Observable<ListenState> {
  const {
    transport = 'ws',
    claim = 'host',
    port = 0,
    mint = mintClaim,
    manifestDir = defaultManifestDir(),
  } = options;
  return defer(() => {
    const gate = new ClaimGate(claim === 'host');
    const links$ = new Subject<GatewayLink>();
    const binding = transport === 'uds' ? unixBinding : webSocketBinding;

    return binding({ gate, limits, port, onError, onLink: (link) => links$.next(link) }).pipe(
      switchMap((endpoint) => {
        const manifest =
          manifestDir === false ? undefined : new ManifestFile(manifestDir, app, endpoint, onError);
        const publish$ = (minted?: MintedClaim): Observable<unknown> =>
          manifest?.write$(minted) ?? of(undefined);
        return claimCycle$({ gate, links$, mint, publish$, serve$, onError }).pipe(
          repeat(),
          map((state) => ({ ...state, endpoint })),
          finalize(() => manifest?.unsubscribe()),
        );
      }),
    );
  });
}
