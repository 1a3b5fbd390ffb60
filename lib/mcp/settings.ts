import type { Implementation } from '@modelcontextprotocol/server';
import type { Observable } from 'rxjs';
import type { AppHandle } from '../core/app/app-handle.js';
import type { OnError } from '../protocol/errors.js';
import type { AgentProfile } from '../protocol/shapes.js';
import type { BuiltInTool } from './built-in-tool.js';

export interface ServedApps {
  /** By app id. */
  readonly current: ReadonlyMap<string, AppHandle>;
  /** Hot: emits when an app has come, gone or been replaced. */
  readonly changed$: Observable<unknown>;
}

export interface ServerSettings {
  readonly info: Implementation;
  readonly instructions?: string | undefined;
  /** Names a tool `APP_ID__NAME`, and not just `NAME`. */
  readonly prefixesTools?: boolean;
  /** Leaves `builtInTools` as the only way to an action. */
  readonly hidesActions?: boolean;
  readonly servesPrompts?: boolean;
  /** Fails a 2026 call that needed what its client lacks with MCP's -32021, not a tool error. */
  readonly demandsCapabilities?: boolean;
  readonly openTelemetry?: boolean;
  readonly builtInTools?: readonly BuiltInTool[];
  /** What to tell a client that calls a tool which is not there. */
  readonly unknownTool?: (name: string) => string;
  /**
   * Hears that a client really uses the server, as a mere probe does not. The request waits for
   * the Promise, unless it calls an action that is listed already.
   */
  readonly onUse?: (client: AgentProfile) => Promise<void> | undefined;
  /** Results longer than this are cut. Default: none is. */
  readonly resultChars?: number | undefined;
  /** How many each principal may have open. Default: any number. */
  readonly limits?: { readonly invocations: number; readonly subscriptions: number };
  readonly warn: OnError;
}
