import { mergeMap, of, type Observable, type OperatorFunction, type Subscriber } from 'rxjs';
import type { Principal } from '../core/app/principal.js';
import { notificationFrame, type Frame } from '../protocol/frames.js';
import type { LogEntry, ProgressUpdate } from '../protocol/host-shapes.js';
import { withoutUndefined } from '../protocol/json-values.js';
import { EXACT } from '../tools/mcp-shapes.js';
import { wellFormed, wellFormedCopy } from '../tools/well-formed.js';

/** A request that the server puts to a client. */
export interface InputRequest {
  readonly method: string;
  readonly params?: Readonly<Record<string, unknown>>;
}

/** What a call learns of its caller from whoever carries its questions. */
export interface Standing {
  /** Whom the latest answer came from. */
  principal?: Principal | undefined;
  /** True while the client has left with a question. */
  isAway?: boolean;
}

export interface QuestionStep {
  readonly type: 'question';
  readonly request: InputRequest;
  /** Takes the answer. It is unsubscribed when the question is withdrawn. */
  readonly asker: Subscriber<unknown>;
  readonly standing: Standing;
  /** Set if a task asks, which runs apart from the request and may outlive its replica. */
  readonly task?: { readonly id: string; readonly onAway: () => void };
}

export interface ProgressStep {
  readonly type: 'progress';
  /** Undefined if the step only shows that the call is alive. */
  readonly update?: ProgressUpdate;
  /** MCP's `progress`, which has to rise with each report. */
  readonly position?: number;
}

export interface LogStep {
  readonly type: 'log';
  readonly level: string;
  readonly logger: string;
  readonly data: unknown;
}

export interface NoticeStep {
  readonly type: 'notice';
  readonly method: string;
  readonly params?: object;
}

export interface ResultStep<Result = object> {
  readonly type: 'result';
  readonly result: Result;
}

export type ReportStep = ProgressStep | LogStep;

/** What a method emits, whatever the era. The result comes last. */
export type Step<Result = object> = ReportStep | NoticeStep | QuestionStep | ResultStep<Result>;

export const resultStep = <Result>(result: Result): ResultStep<Result> => ({
  type: 'result',
  result,
});

/** Puts the steps of `project` in the place of the result. */
export const afterResult = <Result, Next>(
  project: (result: Result) => Observable<Step<Next>>,
): OperatorFunction<Step<Result>, Step<Next>> =>
  mergeMap((step) => (step.type === 'result' ? project(step.result) : of(step)));

/** From the least to the most severe. */
export const LOG_LEVELS: unknown[] = [
  'debug',
  'info',
  'notice',
  'warning',
  'error',
  'critical',
  'alert',
  'emergency',
];

export const logStep = ({ level, message, meta }: LogEntry, logger: string): LogStep => ({
  type: 'log',
  level: level === 'warn' ? 'warning' : level,
  logger,
  data: wellFormedCopy(meta === undefined ? message : { message, meta }),
});

/** What a client has asked to hear. */
export interface Wishes {
  readonly progressToken?: unknown;
  /** The least severe level. Undefined for no logs. */
  readonly logLevel: unknown;
  readonly isExact?: boolean;
}

/** The notification for a step, unless the client did not ask for it. */
export function toNotification(
  step: ReportStep | NoticeStep,
  { progressToken, logLevel, isExact }: Wishes,
): Frame | undefined {
  if (step.type === 'notice') return withoutUndefined(notificationFrame(step.method, step.params));
  if (step.type === 'log') {
    const { level, logger, data } = step;
    const isWanted =
      logLevel !== undefined && LOG_LEVELS.indexOf(level) >= LOG_LEVELS.indexOf(logLevel);
    const params = {
      level,
      logger,
      data,
      ...(isExact && { _meta: { [EXACT.call]: progressToken } }),
    };
    return isWanted ? notificationFrame('notifications/message', params) : undefined;
  }
  if (progressToken === undefined) return undefined;
  const { update, position = 0 } = step;
  return notificationFrame('notifications/progress', {
    progressToken,
    progress: position,
    total: Math.max(position, 100),
    ...(update?.message !== undefined && { message: wellFormed(update.message) }),
    ...(isExact && { _meta: { [EXACT.progress]: update ?? null } }),
  });
}
