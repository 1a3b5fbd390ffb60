import { existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { Subscription } from 'rxjs';
import * as z from 'zod/mini';
import { messageOf, type OnError } from '../protocol/errors.js';
import { agent, credentials, optionalText, text } from '../protocol/shapes.js';
import { cleanUpOnExit } from './on-exit.js';
import { mintId } from './secrets.js';

const endpoint = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('ws'), url: text }),
  z.object({ kind: z.literal('uds'), path: text }),
]);

const time = z.optional(z.number());

export const manifestShape = z.object({
  version: z.literal(2),
  instanceId: text,
  appId: optionalText,
  appName: z._default(text, ''),
  addedAt: z._default(z.number(), 0),
  pid: z.optional(z.int().check(z.positive())),
  transport: endpoint,
  helloHandledByHost: z.optional(z.boolean()),
  hostMintedClaim: z.optional(
    z.extend(credentials, {
      code: text,
      mintedAt: time,
      expiresAt: time,
      boundAgent: z.nullish(agent),
    }),
  ),
});

/** Where a gateway dials a host. */
export type Endpoint = z.infer<typeof endpoint>;
export type Manifest = z.infer<typeof manifestShape>;
export type MintedClaim = NonNullable<Manifest['hostMintedClaim']>;

export const defaultManifestDir = (): string => join(homedir(), '.tesseron', 'instances');

/** The file by which gateways find one host. It is removed on unsubscribe, and when the process exits. */
export class ManifestFile extends Subscription {
  readonly #manifest: Manifest;
  readonly #path: string;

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
      transport,
    };
    this.#path = join(folder, `${instanceId}.json`);
    this.add(cleanUpOnExit(() => existsSync(this.#path) && rmSync(this.#path), onError));
  }

  write(hostMintedClaim: MintedClaim | undefined): void {
    const manifest = hostMintedClaim
      ? { ...this.#manifest, helloHandledByHost: true, hostMintedClaim }
      : this.#manifest;
    const draft = `${this.#path}.tmp`;
    try {
      mkdirSync(this.folder, { recursive: true, mode: 0o700 });
      writeFileSync(draft, `${JSON.stringify(manifest, null, 2)}\n`, { mode: 0o600 });
      renameSync(draft, this.#path);
    } catch (cause) {
      throw new Error(`Cannot write the manifest in ${this.folder}: ${messageOf(cause)}`, {
        cause,
      });
    }
  }
}
