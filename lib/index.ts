export type {
  ConfirmOptions,
  ElicitOptions,
  LogOptions,
  QuestionOptions,
  SampleOptions,
  TaskContext,
} from './core/context/action-context.js';
export type { Task, TaskOptions } from './core/context/task.js';
export { toolResult, type ToolResult } from './core/app/tool-result.js';
export {
  action,
  type Action,
  type ActionOptions,
  type Middleware,
  type MiddlewareCall,
} from './core/app/action.js';
export { createApp, type App, type AppOptions } from './core/app/app.js';
export { ActionContext } from './core/context/detached-context.js';
export type { Dialog, DialogOptions, DialogQuestion } from './core/questions/dialogs.js';
export type { CancellationReason, InvocationEvent, TraceEntry } from './core/call/events.js';
export type { Concurrency } from './core/call/policies.js';
export type { Principal } from './core/app/principal.js';
export { progressCeiling } from './core/call/progress-ceiling.js';
export { prompt, type Prompt, type PromptMessage, type PromptOptions } from './core/app/prompt.js';
export { resource, type Resource, type ResourceOptions } from './core/resources/resource.js';
export type { HostState } from './tesseron/host/handshake.js';
export { session, type SessionOptions } from './tesseron/host/session.js';
export { ErrorCode, TesseronError } from './protocol/errors.js';
export type { Frame } from './protocol/frames.js';
export type { Annotations, Icon, LogLevel, ProgressUpdate } from './protocol/host-shapes.js';
export type { Limits } from './protocol/limits.js';
export type { Agent, Capabilities, JsonSchema } from './protocol/shapes.js';
export type { HandlerResult } from './core/running/result.js';
export { awaitDispatch, type AwaitDispatchOptions } from './store/await-dispatch.js';
export type {
  CallOptions,
  Client,
  ClientOptions,
  ClientTool,
  WatchOptions,
} from './client/client.js';
export { localClient, type LocalClientOptions } from './client/local-client.js';
export { record, type RecordOptions } from './recording/record.js';
