import { isDeepStrictEqual } from 'node:util';
import {
  BehaviorSubject,
  catchError,
  concatWith,
  delay,
  filter,
  ignoreElements,
  merge,
  mergeMap,
  repeat,
  take,
  tap,
  timer,
  type Observable,
} from 'rxjs';
import { errorCode } from '../node/error-code.js';
import type { Manifest } from '../node/manifests/manifest.js';
import { TesseronError } from '../protocol/errors.js';
import { now } from '../util/clock.js';

const REDIAL_MS = 250;
const REDIAL_AFTER_FAULT_MS = 1000;
/** Four tries a minute, so that a stale code never locks its host. */
const REBIND_AFTER_FAULT_MS = 15_000;
const REDIAL_STALE_MS = 5 * 60_000;

const nobodyListens = (error: unknown): boolean =>
  ['ECONNREFUSED', 'ENOENT'].includes(errorCode(error) ?? '');

/** A host that has a manifest. */
export class FoundHost {
  readonly #manifest$: BehaviorSubject<Manifest>;
  #codeExpiry: number;
  #hasAnswered = false;
  #silences = 0;

  /** `rank` rises from one host to the next, whatever the clock does. */
  constructor(
    manifest: Manifest,
    readonly rank: number,
  ) {
    this.#manifest$ = new BehaviorSubject(manifest);
    this.#codeExpiry = codeExpiryOf(manifest);
  }

  get manifest(): Manifest {
    return this.#manifest$.value;
  }

  /** The code that the host minted, while it is neither spent nor expired. */
  get code(): string | undefined {
    const claim = this.manifest.hostMintedClaim;
    return claim && !claim.boundAgent && now() < this.#codeExpiry ? claim.code : undefined;
  }

  update(manifest: Manifest): void {
    if (isDeepStrictEqual(manifest, this.manifest)) return;
    this.#codeExpiry = codeExpiryOf(manifest);
    this.#manifest$.next(manifest);
  }

  /** Call this when the manifest has gone. A connection that is open stays open. */
  forget(): void {
    this.#manifest$.complete();
  }

  /** Connects whenever the host needs no code from a person, until it is forgotten. */
  keepConnected$(
    trusted: readonly string[],
    connect$: (manifest: Manifest) => Observable<unknown>,
  ): Observable<never> {
    const needsNoCode = ({ hostMintedClaim, helloHandledByHost, appId = '' }: Manifest): boolean =>
      hostMintedClaim ? this.code !== undefined && trusted.includes(appId) : !helloHandledByHost;
    return this.#manifest$.pipe(
      filter(needsNoCode),
      take(1),
      mergeMap((manifest) =>
        connect$(manifest).pipe(
          tap(() => (this.#hasAnswered = true)),
          concatWith(timer(REDIAL_MS)),
          catchError((error: unknown) => this.#pauseAfter$(error, manifest)),
        ),
      ),
      ignoreElements(),
      repeat({ delay: () => this.#manifest$ }),
    );
  }

  #pauseAfter$(error: unknown, dialled: Manifest): Observable<unknown> {
    const isStale = nobodyListens(error) && !this.#hasAnswered && ++this.#silences > 1;
    const usualMs = dialled.hostMintedClaim ? REBIND_AFTER_FAULT_MS : REDIAL_AFTER_FAULT_MS;
    const pause$ = timer(isStale ? REDIAL_STALE_MS : usualMs);
    // A host that fails its handshake mints a fresh code each time, and would fail again.
    if (error instanceof TesseronError) return pause$;
    // A host that another gateway has let go has a fresh code, which is worth a new try.
    const rewritten$ = this.#manifest$.pipe(filter((manifest) => manifest !== dialled));
    return merge(pause$, rewritten$.pipe(delay(REDIAL_MS))).pipe(take(1));
  }
}

/** The wall clock is read once, when the code is new, so that a later jump does not matter. */
const codeExpiryOf = ({ hostMintedClaim }: Manifest): number =>
  now() + (hostMintedClaim?.expiresAt ?? Infinity) - Date.now();
