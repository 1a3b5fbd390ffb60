import { Subscription } from 'rxjs';
import type { AppHandle } from '../core/app/app-handle.js';
import { Lockout } from '../node/host/lockout.js';
import { sameSecret } from '../node/host/secrets.js';
import type { Manifest } from '../node/manifests/manifest.js';
import { DialRefused } from '../node/sockets/dial.js';
import type { AgentProfile } from '../protocol/shapes.js';
import { clip } from '../tools/well-formed.js';
import type { ClaimedApps } from './claimed-apps.js';
import { FoundHosts } from './found-hosts.js';
import { HostSessions } from './sessions.js';
import type { GatewaySettings } from './settings.js';

const LONGEST_NAME = 80;

/** Codes are taken as people type them: `ab3x 7k` is `AB3X-7K`. */
const normalized = (code: string): string =>
  code
    .normalize('NFKC')
    .toUpperCase()
    .replace(/[^A-Z0-9]/g, '');

/** Takes the codes that people give, and adds the apps that they belong to. */
export class Pairing extends Subscription {
  readonly #lockout = new Lockout();
  readonly #sessions: HostSessions;
  readonly #hosts: FoundHosts;

  constructor(apps: ClaimedApps, settings: GatewaySettings, client: () => AgentProfile) {
    super();
    this.add((this.#sessions = new HostSessions(apps, settings, client)));
    this.add((this.#hosts = new FoundHosts(this.#sessions, settings)));
  }

  settled(): Promise<void> {
    return this.#hosts.settled();
  }

  /** The apps that await a claim. It holds no code. */
  async pending(): Promise<{ app_id?: string; name: string }[]> {
    const hosts = await this.#hosts.scan();
    await this.settled();
    const apps = [
      ...hosts
        .filter(({ code }) => code !== undefined)
        .map(({ manifest }) => ({ id: manifest.appId, name: manifest.appName })),
      ...[...this.#sessions.unclaimed].map(({ app }) => app.info),
    ];
    return apps.map(({ id, name }) => ({
      app_id: id && clip(id, LONGEST_NAME),
      name: clip(name, LONGEST_NAME),
    }));
  }

  /** Its errors are shown to the agent, so none repeats a code or a host's words. */
  async claim(typed: string): Promise<AppHandle> {
    // The lock is checked first, so that no guess gets past it while the folder is being read.
    const hosts = await this.#hosts.scan();
    if (this.#lockout.isLocked)
      throw new Error('Too many wrong codes. Claiming is locked for a minute.');
    const given = normalized(typed);
    const hasCode = ({ code = '' }: { code?: string }): boolean =>
      given !== '' && sameSecret(normalized(code), given);

    const session = [...this.#sessions.unclaimed].find(hasCode);
    if (session) {
      session.claim();
      return session.app;
    }
    const host = hosts.find(hasCode);
    if (host) return this.#bind(host.manifest);
    this.#lockout.recordFailure();
    throw new Error(
      'No app awaits that code: it is mistyped, spent or expired. Ask the user for the code that the app shows now.',
    );
  }

  #bind(manifest: Manifest): Promise<AppHandle> {
    const session$ = this.#sessions.open$(manifest, {
      rank: this.#sessions.nextRank(),
      codeGiven: true,
    });
    const unreachable = new Error("The app could not be reached. The gateway's log says why.");
    return new Promise((resolve, reject) => {
      const fail = (error: unknown): void =>
        reject(error instanceof DialRefused ? error : unreachable);
      this.add(session$.subscribe({ next: resolve, error: fail }));
    });
  }
}
