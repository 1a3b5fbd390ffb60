import type { Subject } from 'rxjs';
import type { TraceEntry } from '../core/call/events.js';
import type { OnError } from '../protocol/errors.js';
import { countSetting } from '../util/count-setting.js';

const SURFACES = ['dynamic', 'meta', 'both'] as const;
const DEFAULT_RESUME_TTL_MS = 4 * 60 * 60_000;

export type ToolSurface = (typeof SURFACES)[number];

interface EnvironmentSettings {
  readonly surface: ToolSurface;
  readonly resumeTtlMs: number;
  readonly resultChars: number | undefined;
}

export interface GatewaySettings extends EnvironmentSettings {
  /** The ids of the apps to claim without a code. */
  readonly trusted: readonly string[];
  /** Hears what the agent does with the claimed apps. */
  readonly trace?: Subject<TraceEntry> | undefined;
  /** Shows the user, and never the agent, a code that this gateway has minted. */
  readonly showCode: (appName: string, code: string) => void;
  readonly warn: OnError;
}

export function readEnvironment(env: NodeJS.ProcessEnv): EnvironmentSettings {
  const surfaceName = env.TESSERON_TOOL_SURFACE?.trim().toLowerCase() || 'both';
  const surface = SURFACES.find((name) => name === surfaceName);
  if (!surface)
    throw new Error(
      `TESSERON_TOOL_SURFACE must be one of ${SURFACES.join(', ')}, not "${surfaceName}"`,
    );
  return {
    surface,
    resumeTtlMs:
      countSetting(env, 'TESSERON_RESUME_TTL_MS', 'milliseconds', 0) ?? DEFAULT_RESUME_TTL_MS,
    resultChars: countSetting(env, 'TESSERON_RESULT_CHARS', 'characters', 1),
  };
}
