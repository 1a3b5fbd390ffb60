import {
  asyncScheduler,
  defer,
  filter,
  finalize,
  interval,
  map,
  merge,
  of,
  repeat,
  startWith,
  Subject,
  switchAll,
  switchMap,
  take,
  tap,
  ignoreElements,
  NEVER,
  type Observable,
} from 'rxjs';
import { attempt } from '../util/contain.js';
import type { HostState } from '../host/handshake.js';
import type { OnError } from '../protocol/errors.js';
import type { Limits } from '../protocol/limits.js';
import type { Link } from '../rpc/peer.js';
import { ClaimGate } from './claim-gate.js';
import { defaultManifestDir, ManifestFile, type Endpoint, type MintedClaim } from './manifest.js';
import { mintClaim, type Claim } from './secrets.js';
import { unixBinding } from './unix-binding.js';
import { webSocketBinding } from './websocket-binding.js';

const CLAIM_LIFE_MS = 10 * 60_000;
const CLAIM_RENEWAL_MS = 5 * 60_000;
/** Timers stand still while a laptop sleeps, and the expiry does not. */
const CLOCK_CHECK_MS = 5000;

/** The options of `listen()`. */
export interface ListenOptions {
  /** A WebSocket on loopback, or a Unix socket. Default: `'ws'`. */
  readonly transport?: 'ws' | 'uds';
  /** Who mints the claim code. With `'host'`, the default, the app shows its code before any gateway connects. */
  readonly claim?: 'host' | 'gateway';
  /** The WebSocket's port. Default: one that the system picks. */
  readonly port?: number;
  /** Mints each claim, in place of the secure default. A code works once, so it must give a new one each time. */
  readonly mint?: () => Claim;
  /** Where the manifest goes, or `false` for none. Default: `~/.tesseron/instances`. */
  readonly manifestDir?: string | false;
  readonly limits?: Partial<Limits>;
}

/** A host's state, and where gateways reach it. */
export type ListenState = HostState & { readonly endpoint: Endpoint };

/** What stands behind an endpoint: an app in this process, or a browser tab. */
export interface Service {
  readonly app: { id: string; name: string };
  readonly limits: Limits;
  readonly onError: OnError;
  /** Serves one gateway, and completes when it has left. */
  readonly serve$: (link: Link) => Observable<HostState>;
}

/** A socket, a claim gate and a manifest, which let one gateway after another through to a service. */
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
    const links$ = new Subject<Link>();
    const binding = transport === 'uds' ? unixBinding : webSocketBinding;

    /** From a fresh code until the gateway that spent it has left. */
    function tenancy$(manifest: ManifestFile | undefined): Observable<HostState> {
      let minted = gate.needsCode ? renewed(mint()) : undefined;
      const republish = (claim: MintedClaim): void =>
        attempt(() => manifest?.write((minted = claim)), onError);
      manifest?.write(minted);
      gate.open(minted?.code);

      const renewals$ = minted
        ? interval(CLOCK_CHECK_MS).pipe(
            filter(() => asyncScheduler.now() - minted!.mintedAt! >= CLAIM_RENEWAL_MS),
            tap(() => republish(renewed(minted!))),
            ignoreElements(),
          )
        : NEVER;
      const vacant$ = merge(
        renewals$,
        of<HostState>(
          minted ? { status: 'unclaimed', claimCode: minted.code } : { status: 'waiting' },
        ),
      );
      const occupied$ = (link: Link): Observable<HostState> => {
        gate.occupy();
        return serve$(link).pipe(
          tap(
            (state) =>
              minted &&
              state.status === 'claimed' &&
              republish({ ...minted, boundAgent: state.agent }),
          ),
        );
      };
      return links$.pipe(take(1), map(occupied$), startWith(vacant$), switchAll());
    }

    return binding({ gate, limits, port, onError, onLink: (link) => links$.next(link) }).pipe(
      switchMap((endpoint) => {
        const manifest =
          manifestDir === false ? undefined : new ManifestFile(manifestDir, app, endpoint, onError);
        return defer(() => tenancy$(manifest)).pipe(
          repeat(),
          map((state) => ({ ...state, endpoint })),
          finalize(() => manifest?.unsubscribe()),
        );
      }),
    );
  });
}

function renewed({ code, sessionId, resumeToken }: Claim): MintedClaim {
  const mintedAt = asyncScheduler.now();
  return {
    code,
    sessionId,
    resumeToken,
    mintedAt,
    expiresAt: mintedAt + CLAIM_LIFE_MS,
    boundAgent: null,
  };
}
