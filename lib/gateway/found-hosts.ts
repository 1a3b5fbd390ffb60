import {
  BehaviorSubject,
  defer,
  filter,
  firstValueFrom,
  race,
  Subscription,
  tap,
  timer,
  type Observable,
} from 'rxjs';
import { folderChanges$, readManifests, runningHosts } from '../node/manifests/discovery.js';
import { defaultManifestDir, type Manifest } from '../node/manifests/manifest.js';
import { FoundHost } from './found-host.js';
import type { HostSessions } from './sessions.js';
import type { GatewaySettings } from './settings.js';

const PATIENCE_MS = 1000;

/** Follows the folder of manifests, and keeps a session with each host that needs no code. */
export class FoundHosts extends Subscription {
  readonly #folder = defaultManifestDir();
  /** By instance id. */
  readonly #hosts = new Map<string, FoundHost>();
  readonly #dialsUnderWay$ = new BehaviorSubject(0);

  constructor(
    private readonly sessions: HostSessions,
    private readonly settings: GatewaySettings,
  ) {
    super();
    const reread = (): void => this.#update(readManifests(this.#folder, settings.warn));
    this.add(folderChanges$(this.#folder).subscribe(reread));
    // A host in a container is known only once its socket has been tried.
    this.add(this.#underWay$(defer(() => this.scan())).subscribe());
  }

  /** Reads the folder now, and gives the hosts, oldest first. */
  async scan(): Promise<FoundHost[]> {
    this.#update(await runningHosts(this.#folder, this.settings.warn));
    return [...this.#hosts.values()];
  }

  /** Waits briefly for the dials, so that a client which lists only once sees the trusted apps. */
  async settled(): Promise<void> {
    if (this.#dialsUnderWay$.value === 0) return;
    const none$ = this.#dialsUnderWay$.pipe(filter((count) => count === 0));
    await firstValueFrom(race(none$, timer(PATIENCE_MS)));
  }

  #update(manifests: Manifest[]): void {
    if (this.closed) return;
    const gone = new Map(this.#hosts);
    for (const manifest of manifests) {
      gone.delete(manifest.instanceId);
      const known = this.#hosts.get(manifest.instanceId);
      if (known) known.update(manifest);
      else this.#follow(new FoundHost(manifest, this.sessions.nextRank()));
    }
    for (const [instanceId, host] of gone) {
      this.#hosts.delete(instanceId);
      host.forget();
    }
  }

  #follow(host: FoundHost): void {
    this.#hosts.set(host.manifest.instanceId, host);
    const connections$ = host.keepConnected$(this.settings.trusted, (manifest) =>
      this.#underWay$(this.sessions.open$(manifest, { rank: host.rank, codeGiven: false })),
    );
    this.add(connections$.subscribe());
  }

  /** Keeps `settled` waiting until the source emits or ends. */
  #underWay$<T>(source$: Observable<T>): Observable<T> {
    const count = (change: number): void =>
      this.#dialsUnderWay$.next(this.#dialsUnderWay$.value + change);
    return defer(() => {
      count(+1);
      const waiting = new Subscription(() => count(-1));
      const end = (): void => waiting.unsubscribe();
      return source$.pipe(tap({ next: end, finalize: end }));
    });
  }
}
