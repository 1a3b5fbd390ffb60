import { defer, mergeMap, tap, throwIfEmpty, type Observable } from 'rxjs';
import { claimAtOnce$ } from '../agent/claim-at-once.js';
import type { RemoteApp } from '../agent/remote-app.js';
import { dial$, DialRefused } from '../node/dial.js';
import { readManifests } from '../node/discovery.js';
import { defaultManifestDir, type Manifest } from '../node/manifest.js';
import { fromHost } from '../protocol/from-host.js';
import { DEFAULT_LIMITS } from '../protocol/limits.js';
import { ALL_CAPABILITIES } from '../protocol/shapes.js';
import { createPeer, type Link } from '../rpc/peer.js';
import { warn } from './terminal.js';

const TERMINAL_AGENT = { id: 'tesseron-rx-cli', name: 'Terminal' };

export const runningApps = (): Manifest[] => readManifests(defaultManifestDir(), warn);

/** The one of `known` that a person means: the exact name, or else the only one that differs just in case and spaces. */
export function meantName(typed: string, known: Iterable<string>, kind: string): string {
  const names = [...known];
  const alike = names.filter((name) => name.trim().toLowerCase() === typed.trim().toLowerCase());
  const meant = names.includes(typed) ? typed : alike.length === 1 ? alike[0] : undefined;
  if (meant !== undefined) return meant;
  if (alike.length > 1)
    throw new Error(
      `"${typed}" could be ${alike.join(' or ')}: give the ${kind} in its own letter case`,
    );
  throw new Error(`There is no ${kind} "${typed}". The app offers: ${names.join(', ') || 'none'}`);
}

/** By id, name or instance id. Of several, the newest that no agent holds. */
function findManifest(typed: string): Manifest {
  const running = runningApps();
  const wanted = typed.trim().toLowerCase();
  const byId = running.filter(
    ({ appId, instanceId }) => appId === wanted || instanceId.toLowerCase() === wanted,
  );
  const matching =
    byId.length > 0
      ? byId
      : running.filter(({ appName }) => appName.trim().toLowerCase() === wanted);
  const ids = (manifests: Manifest[]): string[] => [
    ...new Set(manifests.map(({ appId, appName }) => appId ?? appName)),
  ];
  if (matching.length === 0)
    throw new Error(
      `No running app is called "${typed}". Running now: ${ids(running).join(', ') || 'none'}`,
    );
  if (ids(matching).length > 1)
    throw new Error(`"${typed}" could be ${ids(matching).join(' or ')}: give the app's id`);
  const free = matching.findLast(({ hostMintedClaim }) => !hostMintedClaim?.boundAgent);
  if (free) return free;
  const holder = matching.at(-1)?.hostMintedClaim?.boundAgent;
  throw new Error(
    holder?.id === TERMINAL_AGENT.id
      ? `Another tesseron-rx command already holds ${typed}, and an app serves one at a time. Stop it first.`
      : `The agent "${holder?.name}" already holds ${typed}. Disconnect it first.`,
  );
}

export interface ClaimOptions {
  readonly elicitation?: boolean;
  /** Sees each frame, with whether it came from the app. */
  readonly onFrame?: (frame: unknown, isInbound: boolean) => void;
}

/** Claims a running app with the code in its manifest, which only the same user can read. */
export function claimApp$(
  typed: string,
  { elicitation = false, onFrame }: ClaimOptions = {},
): Observable<RemoteApp> {
  const observed = (link: Link): Link => ({
    inbound$: link.inbound$.pipe(tap((frame) => onFrame?.(frame, true))),
    send(frame) {
      onFrame?.(frame, false);
      link.send(frame);
    },
  });
  return defer(() => {
    const manifest = findManifest(typed);
    const capabilities = { ...ALL_CAPABILITIES, sampling: false, elicitation };
    return dial$(manifest, DEFAULT_LIMITS, warn).pipe(
      mergeMap((link) =>
        claimAtOnce$(
          createPeer(observed(link), fromHost, DEFAULT_LIMITS, warn),
          TERMINAL_AGENT,
          capabilities,
          manifest.hostMintedClaim,
        ),
      ),
      throwIfEmpty(() => new DialRefused()),
    );
  });
}
