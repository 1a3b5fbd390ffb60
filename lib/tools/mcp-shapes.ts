import type { ContentPart } from '../core/app/tool-result.js';
import type { Icon } from '../protocol/host-shapes.js';
import type { JsonSchema } from '../protocol/shapes.js';

/** A tool as MCP lists it. */
export interface Tool {
  readonly name: string;
  readonly title?: string;
  readonly description?: string;
  readonly inputSchema: JsonSchema;
  readonly outputSchema?: JsonSchema;
  readonly annotations?: Readonly<Record<string, boolean | undefined>>;
  readonly icons?: Icon[];
  readonly _meta?: Record<string, unknown>;
}

/** The result of `tools/call`. */
export interface CallToolResult {
  readonly content: readonly ContentPart[];
  readonly structuredContent?: Record<string, unknown>;
  readonly isError?: boolean;
  readonly _meta?: Readonly<Record<string, unknown>>;
}

/** The keys of `_meta` by which `mcpClient` and our own server pass values on exactly. */
export const EXACT = {
  /** The client wants the app's own output and errors, and not what a model is shown. Our server repeats it. */
  wanted: 'tesseron/exact',
  /** In a request: the client wants a task's id without the wait. */
  taskAtOnce: 'tesseron/taskAtOnce',
  /** In the next round of a parked call: the client has given that call up. */
  cancel: 'tesseron/cancel',
  /** In a log or a question: the progress token of the request that it belongs to. */
  call: 'tesseron/call',
  output: 'tesseron/output',
  isToolResult: 'tesseron/isToolResult',
  notes: 'tesseron/notes',
  error: 'tesseron/error',
  progress: 'tesseron/progress',
  task: 'tesseron/task',
} as const;

/** Tells `mcpClient` the id of its task ahead of the result, so that it can always cancel the task. */
export const TASK_NOTICE = 'notifications/tesseron/task';

export const AWAIT_TASK = 'tesseron__await_task';
