import { homedir } from 'node:os';
import { join } from 'node:path';
import * as z from 'zod/mini';
import { agent, credentials, optionalText, text } from '../../protocol/shapes.js';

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
  pidNamespace: optionalText,
  netNamespace: optionalText,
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
