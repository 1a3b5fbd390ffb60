import {
  asyncScheduler,
  catchError,
  defer,
  EMPTY,
  filter,
  finalize,
  ignoreElements,
  interval,
  map,
  mergeMap,
  NEVER,
  startWith,
  Subject,
  switchAll,
  switchMap,
  take,
  tap,
  type Observable,
} from 'rxjs';
import type { OnError } from '../../protocol/errors.js';
import type { HostState } from '../../tesseron/host/handshake.js';
import type { MintedClaim } from '../manifests/manifest.js';
import type { GatewayLink } from './binding.js';
import type { ClaimGate } from './claim-gate.js';
import type { Claim } from './secrets.js';

const CLAIM_LIFE_MS = 10 * 60_000;
const CLAIM_RENEWAL_MS = 5 * 60_000;
/** Gateways judge the expiry by the wall clock, which may jump at any time. */
const CLOCK_CHECK_MS = 5000;

export interface ClaimCycleSettings {
  readonly gate: ClaimGate;
  readonly links$: Observable<GatewayLink>;
  readonly mint: () => Claim;
  /** Emits once gateways can read the claim. */
  readonly publish$: (claim: MintedClaim | undefined) => Observable<unknown>;
  readonly serve$: (link: GatewayLink) => Observable<HostState>;
  readonly onError: OnError;
}

function renewed({ code, sessionId, resumeToken }: Claim): MintedClaim {
  const mintedAt = asyncScheduler.now();
  const expiresAt = mintedAt + CLAIM_LIFE_MS;
  return { code, sessionId, resumeToken, mintedAt, expiresAt, boundAgent: null };
}

const needsRenewal = ({ mintedAt }: MintedClaim): boolean =>
  Math.abs(asyncScheduler.now() - mintedAt!) >= CLAIM_RENEWAL_MS;

/** A host's states, from a fresh code until the gateway that spent it has left. */
export function claimCycle$(settings: ClaimCycleSettings): Observable<HostState> {
  const { gate, links$, mint, publish$, serve$, onError } = settings;
  return defer(() => {
    let claim = gate.needsCode ? renewed(mint()) : undefined;
    const changes$ = new Subject<MintedClaim>();
    const republish = (changed: MintedClaim): void => changes$.next((claim = changed));
    const skip = (error: unknown): Observable<never> => (onError(error), EMPTY);
    const republishing = changes$
      .pipe(switchMap((changed) => publish$(changed).pipe(catchError(skip))))
      .subscribe();

    const unoccupied$: Observable<HostState> = claim
      ? interval(CLOCK_CHECK_MS).pipe(
          filter(() => needsRenewal(claim!)),
          tap(() => republish(renewed(claim!))),
          ignoreElements(),
          startWith<HostState>({ status: 'unclaimed', claimCode: claim.code }),
        )
      : NEVER.pipe(startWith<HostState>({ status: 'waiting' }));
    const occupied$ = (link: GatewayLink): Observable<HostState> => {
      gate.occupy();
      return serve$(link).pipe(
        tap((state) => {
          if (claim && state.status === 'claimed') republish({ ...claim, boundAgent: state.agent });
        }),
      );
    };
    return publish$(claim).pipe(
      tap(() => gate.open(claim?.code)),
      mergeMap(() => links$.pipe(take(1), map(occupied$), startWith(unoccupied$), switchAll())),
      finalize(() => republishing.unsubscribe()),
    );
  });
}
