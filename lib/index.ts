export type {
  ConfirmOptions,
  ElicitOptions,
  LogOptions,
  SampleOptions,
} from './core/action-context.js';
export {
  action,
  type Action,
  type ActionOptions,
  type Middleware,
  type MiddlewareCall,
} from './core/action.js';
export { createApp, type App, type AppOptions } from './core/app.js';
export { ActionContext } from './core/detached-context.js';
export type { Dialog, DialogOptions, DialogQuestion } from './core/dialogs.js';
export type { CancellationReason, InvocationEvent, TraceEntry } from './core/events.js';
export type { Concurrency } from './core/policies.js';
export type { Principal } from './core/principal.js';
export { progressCeiling } from './core/progress-ceiling.js';
export { prompt, type Prompt, type PromptMessage, type PromptOptions } from './core/prompt.js';
export { resource, type Resource, type ResourceOptions } from './core/resource.js';
export type { HostState } from './host/handshake.js';
export { session, type SessionOptions } from './host/session.js';
export { ErrorCode, TesseronError } from './protocol/errors.js';
export type { Frame } from './protocol/frames.js';
export type { Annotations, LogLevel, ProgressUpdate } from './protocol/host-shapes.js';
export type { Limits } from './protocol/limits.js';
export type { Agent, Capabilities, JsonSchema } from './protocol/shapes.js';
export type { HandlerResult } from './util/result.js';
export { awaitDispatch, type AwaitDispatchOptions } from './core/await-dispatch.js';
export { record, type RecordOptions } from './core/record.js';
