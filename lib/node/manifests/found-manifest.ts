import { readFileSync, rmSync, statSync, type Stats } from 'node:fs';
import { MIB } from '../../protocol/limits.js';
import { describeMismatch } from '../../protocol/shapes.js';
import { parseFrame } from '../../rpc/json.js';
import { now } from '../../util/clock.js';
import { isRunning, probe, probeUrl } from './liveness.js';
import { manifestShape, type Manifest } from './manifest.js';
import { isForeign } from './namespaces.js';
import { sweepSocket } from './socket-folder.js';

/**
 * A little shorter than the time between two polls of the folder, so that each poll checks a host
 * again.
 */
const REPROBE_LIVE_MS = 1500;
const REPROBE_SILENT_MS = 60_000;
/** A host whose socket cannot be reached from here may still serve gateways in its container. */
const OUT_OF_REACH_MS = 24 * 3_600_000;

function parse(path: string, file: Stats): Manifest {
  if (!file.isFile() || file.size > MIB) throw new Error('it is not a file of at most 1 MiB');
  const json = parseFrame(readFileSync(path));
  if (json === undefined) throw new Error('it is not JSON in UTF-8');
  const parsed = manifestShape.safeParse(json);
  if (!parsed.success) throw new Error(describeMismatch(parsed.error));
  return parsed.data;
}

/**
 * One file of the manifest folder, parsed again only when it changes. A running pid vouches for
 * its host. A pid that is gone, or of another namespace, proves nothing: then the socket decides.
 */
export class FoundManifest {
  /** The check of the host's socket, while that is under way. */
  probing: Promise<void> | undefined;
  #version = '';
  #writtenAt = 0;
  #manifest: Manifest | undefined;
  #isListening = false;
  #nextProbeAt = -Infinity;

  constructor(
    private readonly path: string,
    private readonly onFoundListening: () => void,
  ) {}

  /** The manifest, if its host is known to run. It throws once for each faulty version. */
  read(): Manifest | undefined {
    this.#refresh();
    const manifest = this.#manifest;
    if (manifest?.pid === undefined) return manifest;
    if (!isForeign(manifest, 'pidNamespace') && isRunning(manifest.pid)) return manifest;
    if (now() >= this.#nextProbeAt) {
      this.probing ??= this.#probe(manifest)
        // A file that cannot be removed is still not listed.
        .catch(() => undefined)
        .finally(() => (this.probing = undefined));
    }
    return this.#isListening ? manifest : undefined;
  }

  #refresh(): void {
    const file = statSync(this.path);
    const version = `${file.ino} ${file.size} ${file.mtimeMs} ${file.ctimeMs}`;
    if (version === this.#version) return;
    this.#manifest = undefined;
    this.#writtenAt = file.mtimeMs;
    try {
      this.#version = version;
      this.#manifest = parse(this.path, file);
    } catch (error) {
      // A read that the system refused may work the next time.
      if (error instanceof Error && 'syscall' in error) this.#version = '';
      throw error;
    }
  }

  async #probe(manifest: Manifest): Promise<void> {
    const { transport } = manifest;
    const isOnAnotherLoopback = transport.kind === 'ws' && isForeign(manifest, 'netNamespace');
    const probed = await (transport.kind === 'ws'
      ? probeUrl(transport.url)
      : probe({ path: transport.path }));
    if (probed === 'unknown') return;
    const wasListening = this.#isListening;
    this.#isListening = probed === 'listening';
    this.#nextProbeAt = now() + (this.#isListening ? REPROBE_LIVE_MS : REPROBE_SILENT_MS);
    if (this.#isListening) return wasListening ? undefined : this.onFoundListening();

    const isOutOfReach =
      isOnAnotherLoopback || (probed === 'absent' && isForeign(manifest, 'pidNamespace'));
    if (isOutOfReach && Date.now() - this.#writtenAt < OUT_OF_REACH_MS) return;
    if (transport.kind === 'uds') sweepSocket(transport.path);
    rmSync(this.path);
  }
}
