import type { Tool } from '@modelcontextprotocol/server';
import type { AppHandle } from '../core/app/app-handle.js';
import type { ActionDescriptor, ResourceDescriptor } from '../protocol/host-shapes.js';

export interface ActionCall {
  readonly app: AppHandle;
  readonly name: string;
  readonly input: unknown;
}

/** An output of the tool's own, or an action to call as if by that action's tool. */
export type BuiltInResult = { output: unknown } | ActionCall;

export interface BuiltInContext {
  /** The app's actions that have a place in the tool table, listed or not. */
  toolsOf(app: AppHandle): { tool: Tool; action: ActionDescriptor }[];
  resourcesOf(app: AppHandle): (ResourceDescriptor & { uri: string })[];
  /** Resolves `ms` after the client has been told of every change of the tool list so far. */
  afterToolsAnnounced(ms: number): Promise<void>;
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
