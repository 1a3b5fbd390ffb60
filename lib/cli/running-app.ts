import { defer, mergeMap, tap, throwIfEmpty, type Observable } from 'rxjs';
import type { AppHandle } from '../core/app/app-handle.js';
import { runningHosts } from '../node/manifests/discovery.js';
import { defaultManifestDir, type Manifest } from '../node/manifests/manifest.js';
import { dial$, DialRefused } from '../node/sockets/dial.js';
import { DEFAULT_LIMITS } from '../protocol/limits.js';
import { ALL_CAPABILITIES, type AgentProfile } from '../protocol/shapes.js';
import { claimHost$ } from '../tesseron/agent/claim-host.js';
import { fromHost } from '../tesseron/from-host.js';
import { createPeer, type Link } from '../tesseron/peer.js';
import { warn } from './terminal.js';

const TERMINAL_AGENT = { id: 'tesseron-rx-cli', name: 'Terminal' };

export const terminalProfile = (canAsk: boolean): AgentProfile => ({
  agent: TERMINAL_AGENT,
  capabilities: { ...ALL_CAPABILITIES, sampling: false, elicitation: canAsk },
});

export const runningApps = (): Promise<Manifest[]> => runningHosts(defaultManifestDir(), warn);

/**
 * Finds an app by its id, name or instance id. If several match, it picks the newest that no agent
 * holds.
 */
function findManifest(typed: string, running: Manifest[]): Manifest {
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
  /** Whether someone is there to answer questions. */
  readonly canAsk?: boolean;
  /** Sees each frame, with whether it came from the app. */
  readonly onFrame?: (frame: unknown, isInbound: boolean) => void;
}

/** Claims a running app with the code in its manifest, which only the same user can read. */
export function claimApp$(
  typed: string,
  { canAsk = false, onFrame }: ClaimOptions = {},
): Observable<AppHandle> {
  const observed = (link: Link): Link => ({
    inbound$: link.inbound$.pipe(tap((frame) => onFrame?.(frame, true))),
    send(frame) {
      onFrame?.(frame, false);
      link.send(frame);
    },
  });
  return defer(runningApps).pipe(
    mergeMap((running) => {
      const manifest = findManifest(typed, running);
      const { agent, capabilities } = terminalProfile(canAsk);
      return dial$(manifest, DEFAULT_LIMITS, warn).pipe(
        mergeMap((link) =>
          claimHost$(
            createPeer(observed(link), fromHost, DEFAULT_LIMITS, warn),
            agent,
            capabilities,
            manifest.hostMintedClaim,
          ),
        ),
        throwIfEmpty(() => new DialRefused()),
      );
    }),
  );
}
