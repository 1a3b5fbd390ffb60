import type { OnError } from '../protocol/errors.js';

const SURFACES = ['dynamic', 'meta', 'both'] as const;
const DEFAULT_RESUME_TTL_MS = 4 * 60 * 60_000;

export type ToolSurface = (typeof SURFACES)[number];

export interface GatewaySettings {
  readonly surface: ToolSurface;
  readonly resumeTtlMs: number;
  /** The ids of the apps to claim without a code. */
  readonly trusted: readonly string[];
  readonly manifestDir: string;
  readonly warn: OnError;
}

export function readEnvironment(
  env: NodeJS.ProcessEnv,
): Pick<GatewaySettings, 'surface' | 'resumeTtlMs'> {
  const surfaceName = env.TESSERON_TOOL_SURFACE?.trim().toLowerCase() || 'both';
  const surface = SURFACES.find((name) => name === surfaceName);
  if (!surface)
    throw new Error(
      `TESSERON_TOOL_SURFACE must be one of ${SURFACES.join(', ')}, not "${surfaceName}"`,
    );
  const ttl = env.TESSERON_RESUME_TTL_MS?.trim() || String(DEFAULT_RESUME_TTL_MS);
  if (!/^\d+$/.test(ttl))
    throw new Error(`TESSERON_RESUME_TTL_MS must be a whole number of milliseconds, not "${ttl}"`);
  return { surface, resumeTtlMs: Number(ttl) };
}
