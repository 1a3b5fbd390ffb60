import { firstValueFrom, ReplaySubject, Subscription, timer } from 'rxjs';
import type { RemoteApp } from '../agent/remote-app.js';
import { DialRefused } from '../node/dial.js';
import { folderChanges$, readManifests } from '../node/discovery.js';
import { Lockout } from '../node/lockout.js';
import type { Manifest } from '../node/manifest.js';
import { sameSecret } from '../node/secrets.js';
import { messageOf } from '../protocol/errors.js';
import { after } from '../util/deadline.js';
import type { Sessions } from './sessions.js';
import type { GatewaySettings } from './settings.js';

const REDIAL_MS = 250;
const REDIAL_AFTER_FAULT_MS = 2000;
/** Four tries a minute, so that a stale code never locks its host. */
const REBIND_AFTER_FAULT_MS = 15_000;
const PATIENCE_MS = 1000;
const LONGEST_NAME = 80;

/** Codes are taken as people type them: `ab3x 7k` is `AB3X-7K`. */
const normalized = (code: string): string =>
  code
    .normalize('NFKC')
    .toUpperCase()
    .replace(/[^A-Z0-9]/g, '');

const awaitsCode = ({ hostMintedClaim: claim }: Manifest): boolean =>
  !!claim && !claim.boundAgent && (claim.expiresAt ?? Infinity) > Date.now();

/** Finds hosts by their manifests, dials those that need no code, and takes the codes that people give. */
export class Pairing extends Subscription {
  readonly #lockout = new Lockout();
  /** By instance id: the hosts that are connected, or that were too recently to dial again. */
  readonly #dialled = new Map<string, Subscription>();
  readonly #greetings = new Set<Promise<unknown>>();

  constructor(
    private readonly sessions: Sessions,
    private readonly settings: GatewaySettings,
  ) {
    super();
    this.add(folderChanges$(settings.manifestDir).subscribe(() => this.#scan()));
  }

  /** Waits, briefly, for the hosts being dialled, so that a client which lists its tools only once sees the trusted ones. */
  async settled(): Promise<void> {
    if (this.#greetings.size > 0)
      await Promise.race([Promise.allSettled(this.#greetings), firstValueFrom(timer(PATIENCE_MS))]);
  }

  /** The apps that await a claim. It holds no code. */
  async pending(): Promise<{ app_id?: string; name: string }[]> {
    const manifests = this.#scan().filter(awaitsCode);
    await this.settled();
    const apps = [
      ...manifests.map(({ appId, appName }) => ({ id: appId, name: appName })),
      ...[...this.sessions.unclaimed].map(({ app }) => app.info),
    ];
    return apps.map(({ id, name }) => ({
      app_id: id?.slice(0, LONGEST_NAME),
      name: name.slice(0, LONGEST_NAME),
    }));
  }

  /** Its errors are shown to the agent, so none repeats a code or a host's words. */
  async claim(typed: string): Promise<RemoteApp> {
    if (this.#lockout.isLocked)
      throw new Error('Too many wrong codes. Claiming is locked for a minute.');
    const matches = (code: string): boolean =>
      normalized(typed) !== '' && sameSecret(normalized(code), normalized(typed));
    const session = [...this.sessions.unclaimed].find(({ code }) => matches(code));
    if (session) {
      session.claim();
      return session.app;
    }
    const manifest = this.#scan().find(
      (found) => awaitsCode(found) && matches(found.hostMintedClaim!.code),
    );
    if (!manifest) {
      this.#lockout.recordFailure();
      throw new Error(
        'No app awaits that code: it is mistyped, spent or expired. Ask the user for the code that the app shows now.',
      );
    }
    return this.#dial(manifest, true).catch((error: unknown) => {
      throw error instanceof DialRefused
        ? error
        : new Error("The app could not be reached. The gateway's log says why.");
    });
  }

  #scan(): Manifest[] {
    const manifests = readManifests(this.settings.manifestDir, this.settings.warn);
    for (const manifest of manifests) {
      const needsNoCode = manifest.hostMintedClaim
        ? awaitsCode(manifest) && this.settings.trusted.includes(manifest.appId ?? '')
        : !manifest.helloHandledByHost;
      if (!needsNoCode || this.#dialled.has(manifest.instanceId)) continue;
      const greeting: Promise<unknown> = this.#dial(manifest, false)
        .catch(() => undefined)
        .finally(() => this.#greetings.delete(greeting));
      this.#greetings.add(greeting);
    }
    return manifests;
  }

  #dial(manifest: Manifest, codeGiven: boolean): Promise<RemoteApp> {
    const { instanceId, appName, hostMintedClaim } = manifest;
    const app$ = new ReplaySubject<RemoteApp>(1);
    const attempt = new Subscription(
      () => this.#dialled.get(instanceId) === attempt && this.#dialled.delete(instanceId),
    );
    const coolDown = (ms: number): void =>
      attempt.add(
        after(ms, () => {
          attempt.unsubscribe();
          this.#scan();
        }),
      );
    this.#dialled.set(instanceId, attempt);
    this.add(attempt);
    attempt.add(
      this.sessions.open$(manifest, codeGiven).subscribe({
        next: (app) => app$.next(app),
        complete: () => coolDown(REDIAL_MS),
        error: (error: unknown) => {
          this.settings.warn(new Error(`${appName}: ${messageOf(error)}`));
          app$.error(error);
          coolDown(hostMintedClaim ? REBIND_AFTER_FAULT_MS : REDIAL_AFTER_FAULT_MS);
        },
      }),
    );
    return firstValueFrom(app$);
  }
}
