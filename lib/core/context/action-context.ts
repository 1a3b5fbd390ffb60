import type { StandardSchemaV1 } from '@standard-schema/spec';
import type { MonoTypeOperatorFunction, Observable } from 'rxjs';
import type { LogLevel, ProgressUpdate } from '../../protocol/host-shapes.js';
import type { Agent, Capabilities, JsonSchema } from '../../protocol/shapes.js';
import type { Principal } from '../app/principal.js';
import type { CancellationReason } from '../call/events.js';
import type { Task } from './task.js';

/** The options of `ctx.log`. */
export interface LogOptions {
  /** Default: `'info'`. */
  level?: LogLevel;
  meta?: unknown;
}

/** The options of `ctx.sample`. */
export interface SampleOptions {
  maxTokens?: number;
  /** The shape that the reply should have. Some gateways never show it to the model, so describe it in the prompt too. */
  jsonSchema?: JsonSchema;
}

/** What every question to the user takes. */
export interface QuestionOptions {
  /** How long the user has to answer. Default: 10 minutes, or the action's `timeoutMs` if longer. */
  timeoutMs?: number;
}

/** The options of `ctx.confirm`. */
export interface ConfirmOptions extends QuestionOptions {
  /** Asks for one required checkbox, which the user has to tick. */
  strict?: boolean;
  /** Asks the user to open this page, which must be `https` or on this machine. */
  url?: string;
}

/** The options of `ctx.elicit`. */
export interface ElicitOptions extends QuestionOptions {
  /** A flat object of strings, numbers and booleans, sent unchanged. Default: one text field named `response`. */
  jsonSchema?: JsonSchema;
}

/**
 * A handler's second argument. Its methods survive destructuring, and so does a spread.
 * Each `$` method is cold: it asks once for each subscription or `await`. Its Promise twin asks at once.
 */
export interface ActionContext {
  readonly actionName: string;
  readonly invocationId: string;
  /** The client. Its `id` is `'pending'` until the session is claimed. */
  readonly agent: Agent;
  /** Who is calling, as `authenticate` gave it. `agent` is only what a client says of itself. */
  readonly principal: Principal | undefined;
  /** Only the handler of a task has it. */
  readonly task?: Task;
  /** The app's origin. */
  readonly origin: string;
  /** The route, if the gateway gave one. */
  readonly route: string | undefined;
  /** What the agent can do, as negotiated. */
  readonly agentCapabilities: Capabilities;

  /** Emits once on cancel, timeout or close, also to a late subscriber. Completes empty after a normal answer. */
  readonly cancellation$: Observable<CancellationReason>;
  /** In a copy of the context, this is a snapshot. */
  readonly cancelled: boolean;
  /** Aborts with `cancellation$`. Its reason is the `TesseronError`. */
  readonly signal: AbortSignal;

  /** Reports progress. The percent never falls, and the call never throws. */
  readonly progress: (update?: ProgressUpdate) => void;
  /** An operator that reports progress for each value, and passes the value on. */
  readonly trackProgress: <T>(
    toUpdate: (value: T, index: number) => ProgressUpdate,
  ) => MonoTypeOperatorFunction<T>;
  /** Sends a log line to the agent. It never throws. */
  readonly log: (message: string, options?: LogOptions) => void;

  /** Asks the agent's model, and gives the content as it came. Fails with -32006 if the agent cannot sample. */
  readonly sample$: (prompt: string, options?: SampleOptions) => Observable<unknown>;
  /** Asks the agent's model for JSON, and decodes it. Fails with -32005 if the reply does not fit. */
  readonly sampleAs$: <T>(
    schema: StandardSchemaV1<unknown, T>,
    prompt: string,
    options?: Pick<SampleOptions, 'maxTokens'>,
  ) => Observable<T>;
  /** Asks the user. True only on an explicit accept; false too if the agent cannot ask. */
  readonly confirm$: (question: string, options?: ConfirmOptions) => Observable<boolean>;
  /** Shows the user a form. Gives `null` on decline or cancel, and fails with -32007 if the agent cannot ask. */
  readonly elicit$: (question: string, options?: ElicitOptions) => Observable<unknown>;
  /** Shows the user a form made from a validator, and decodes the answer. Gives `null` on decline or cancel. */
  readonly elicitAs$: <T>(
    schema: StandardSchemaV1<unknown, T>,
    question: string,
    options?: QuestionOptions,
  ) => Observable<T | null>;

  /** `sample$` as a Promise. */
  readonly sample: (prompt: string, options?: SampleOptions) => Promise<unknown>;
  /** `sampleAs$` as a Promise. */
  readonly sampleAs: <T>(
    schema: StandardSchemaV1<unknown, T>,
    prompt: string,
    options?: Pick<SampleOptions, 'maxTokens'>,
  ) => Promise<T>;
  /** `confirm$` as a Promise. */
  readonly confirm: (question: string, options?: ConfirmOptions) => Promise<boolean>;
  /** `elicit$` as a Promise. */
  readonly elicit: (question: string, options?: ElicitOptions) => Promise<unknown>;
  /** `elicitAs$` as a Promise. */
  readonly elicitAs: <T>(
    schema: StandardSchemaV1<unknown, T>,
    question: string,
    options?: QuestionOptions,
  ) => Promise<T | null>;
}

/** The second argument of a task's handler. */
export interface TaskContext<Saved = unknown, ToSave = Saved> extends Omit<ActionContext, 'task'> {
  readonly task: Task<Saved, ToSave>;
}
