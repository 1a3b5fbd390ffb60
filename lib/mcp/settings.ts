import type { Observable } from 'rxjs';
import type { AppHandle } from '../core/app/app-handle.js';
import type { Presentation } from '../core/app/presentation.js';
import type { Principal } from '../core/app/principal.js';
import type { OnError } from '../protocol/errors.js';
import type { ActionDescriptor } from '../protocol/host-shapes.js';
import type { AgentProfile } from '../protocol/shapes.js';
import type { Tool } from '../tools/mcp-shapes.js';
import type { Backplane } from './backplane/backplane.js';
import type { McpLimits } from './limits.js';

export interface ServedApps {
  /** By app id. */
  readonly current: ReadonlyMap<string, AppHandle>;
  /** Hot: emits when an app has come, gone or been replaced. */
  readonly changed$: Observable<unknown>;
}

export interface ActionCall {
  readonly app: AppHandle;
  readonly name: string;
  readonly input: unknown;
}

/** A built-in tool's own output, or an action to call as if by that action's tool. */
export type BuiltInResult =
  | {
      readonly output: unknown;
      /** How long the result waits after the client has been told that the tools have changed. */
      readonly relistingMs?: number | undefined;
    }
  | ActionCall;

export interface BuiltInContext {
  /** The app's actions that have a place in the tool table, listed or not. */
  toolsOf(app: AppHandle): { tool: Tool; action: ActionDescriptor }[];
}

/** A tool of the server itself, beside those of its apps. */
export interface BuiltInTool {
  readonly tool: Tool;
  /** Gets the arguments as they came. What it throws is the call's error. */
  run(
    input: Record<string, unknown>,
    context: BuiltInContext,
  ): BuiltInResult | Promise<BuiltInResult>;
}

/** What the gateway adds to the server. Its tools are `APP_ID__NAME`, and it has no prompts or tasks. */
export interface GatewayFeatures {
  /** Leaves `builtInTools` as the only way to an action. */
  readonly hidesActions: boolean;
  readonly builtInTools: readonly BuiltInTool[];
  /** What to tell a client that calls a tool which is not there. */
  readonly unknownTool: (name: string) => string;
  /**
   * Hears that a client really uses the server, as a mere probe does not. The request waits for
   * the Promise, unless it calls an action that is listed already.
   */
  readonly onUse: (client: AgentProfile) => Promise<void>;
}

export interface ServerSettings {
  readonly info: { readonly name: string; readonly version: string } & Presentation;
  readonly instructions?: string | undefined;
  /** The apps as one principal sees them. */
  readonly appsFor: (principal?: Principal, platformRequest?: unknown) => ServedApps;
  readonly limits: McpLimits;
  /** Default: one in memory, which no other server shares. */
  readonly backplane?: Backplane | undefined;
  readonly gateway?: GatewayFeatures;
  readonly warn: OnError;
}
