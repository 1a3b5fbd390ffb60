import { existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { catchError, defer, of, retry, Subscription, timer, type Observable } from 'rxjs';
import type { OnError } from '../../protocol/errors.js';
import { messageOf } from '../../protocol/message-of.js';
import { errorCode } from '../error-code.js';
import { cleanUpOnExit } from '../host/on-exit.js';
import { mintId } from '../host/secrets.js';
import type { Endpoint, Manifest, MintedClaim } from './manifest.js';
import { ownNamespaces } from './namespaces.js';

/** A rename fails with these while a virus scanner or an indexer has either file open. */
const BUSY_CODES: unknown[] = ['EPERM', 'EACCES', 'EBUSY'];
const RENAME_RETRIES = 8;
const FIRST_RETRY_MS = 10;

/** The file by which gateways find one host. It is removed on unsubscribe, and on exit. */
export class ManifestFile extends Subscription {
  readonly #manifest: Manifest;
  readonly #path: string;
  readonly #draft: string;

  constructor(
    private readonly folder: string,
    app: { id: string; name: string },
    transport: Endpoint,
    onError: OnError,
  ) {
    super();
    const instanceId = mintId('inst-');
    this.#manifest = {
      version: 2,
      instanceId,
      appId: app.id,
      appName: app.name,
      addedAt: Date.now(),
      pid: process.pid,
      ...ownNamespaces(),
      transport,
    };
    this.#path = join(folder, `${instanceId}.json`);
    this.#draft = `${this.#path}.tmp`;
    const remove = (): void =>
      [this.#path, this.#draft].filter((path) => existsSync(path)).forEach((path) => rmSync(path));
    this.add(cleanUpOnExit(remove, onError));
  }

  /** Emits once the file is in place: at once, unless it is busy. */
  write$(hostMintedClaim: MintedClaim | undefined): Observable<void> {
    const manifest = hostMintedClaim
      ? { ...this.#manifest, helloHandledByHost: true, hostMintedClaim }
      : this.#manifest;
    const rename$ = defer(() => of(renameSync(this.#draft, this.#path))).pipe(
      retry({
        count: RENAME_RETRIES,
        delay(error: unknown, retries) {
          if (!BUSY_CODES.includes(errorCode(error))) throw error;
          return timer(FIRST_RETRY_MS * 2 ** (retries - 1));
        },
      }),
    );
    return defer(() => {
      mkdirSync(this.folder, { recursive: true, mode: 0o700 });
      writeFileSync(this.#draft, `${JSON.stringify(manifest, null, 2)}\n`, { mode: 0o600 });
      return rename$;
    }).pipe(
      catchError((cause: unknown) => {
        const message = `Cannot write the manifest in ${this.folder}: ${messageOf(cause)}`;
        throw new Error(message, { cause });
      }),
    );
  }
}
