export {
  ActionContext,
  type ConfirmOptions,
  type ElicitOptions,
  type LogOptions,
  type SampleOptions,
} from './core/action-context.js';
export {
  action,
  type Action,
  type ActionOptions,
  type Middleware,
  type MiddlewareCall,
} from './core/action.js';
export { createApp, type App, type AppOptions } from './core/app.js';
export type { CancellationReason } from './core/events.js';
export type { InvocationEvent } from './core/events.js';
export type { HostState } from './host/handshake.js';
export type { Concurrency } from './host/lane.js';
export { progressCeiling } from './core/progress-ceiling.js';
export { resource, type Resource, type ResourceOptions } from './core/resource.js';
export type { HandlerResult } from './host/result.js';
export { session, type SessionOptions } from './host/session.js';
export { ErrorCode, TesseronError } from './protocol/errors.js';
export type { Frame } from './protocol/frames.js';
export type { Limits } from './protocol/limits.js';
export type { Annotations, LogLevel, ProgressUpdate } from './protocol/host-shapes.js';
export type { Agent, Capabilities, JsonSchema } from './protocol/shapes.js';
