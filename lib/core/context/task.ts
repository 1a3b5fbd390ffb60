import type { StandardSchemaV1 } from '@standard-schema/spec';
import type { Observable } from 'rxjs';
import { ensure } from '../../protocol/errors.js';
import { isRecord } from '../../protocol/json-values.js';

export const TASK_TIMEOUT_MS = 60 * 60_000;

/** The `task` of an action whose call may outlive its request. */
export interface TaskOptions<Checkpoint extends StandardSchemaV1 | undefined = StandardSchemaV1> {
  /** The shape of what the handler saves. Only a task that has one ever starts again. */
  readonly checkpoint?: Checkpoint;
  /** How many runs may start before crashes fail the task. Default: 3. */
  readonly attempts?: number;
  /** How long a request waits before it gives the task's id. Default: 20,000 ms. */
  readonly waitMs?: number;
  /** How long the result is kept. Default: a day. */
  readonly keepMs?: number;
}

export type TaskSettings = TaskOptions & Required<Omit<TaskOptions, 'checkpoint'>>;

/** `ctx.task`. */
export interface Task<Saved = unknown, ToSave = Saved> {
  readonly id: string;
  /** 1 at first, and one more after each crash. */
  readonly attempt: number;
  /** What an earlier run saved last. */
  readonly saved: Saved | undefined;
  /** Cold: stores a checkpoint, and emits it once it is safe. It can be awaited. */
  readonly save$: (value: ToSave) => Observable<Saved>;
  /** `save$` as a Promise. */
  readonly save: (value: ToSave) => Promise<Saved>;
}

/** One run of a task, as whoever keeps the task describes it. */
export interface TaskRun {
  readonly id?: string;
  readonly attempt?: number;
  /** The last checkpoint, as plain JSON. */
  readonly saved?: unknown;
  /** The highest percent of the earlier runs. */
  readonly ceiling?: number;
  /** Its caller was let in when the task was stored, and that request is gone. */
  readonly isAdmitted?: boolean;
  /** Whether an earlier run had begun its work. */
  readonly isRestart?: boolean;
  /** Notes that this run is past its confirmation and its policy, and emits. */
  readonly begin$?: Observable<unknown>;
  /** Ends this run and has the task start again, if it can. */
  readonly handOver?: () => void;
  /** Stores a checkpoint's JSON, and emits. */
  readonly store$?: (json: string) => Observable<unknown>;
}

export function readTask(label: string, task: unknown): TaskSettings | undefined {
  if (task === undefined || task === false) return undefined;
  ensure(task === true || isRecord(task), label, 'task must be true, or an object of options');
  const options: TaskOptions = task === true ? {} : task;
  const { checkpoint, attempts = 3, waitMs = 20_000, keepMs = 86_400_000, ...others } = options;
  const [unknown] = Object.keys(others);
  ensure(!unknown, label, `task takes checkpoint, attempts, waitMs and keepMs, and not ${unknown}`);
  const isValidator = checkpoint === undefined || '~standard' in Object(checkpoint);
  ensure(isValidator, label, 'task.checkpoint must be a validator');
  for (const [name, value] of Object.entries({ attempts, keepMs }))
    ensure(
      Number.isSafeInteger(value) && value > 0,
      label,
      `task.${name} must be a positive integer`,
    );
  ensure(typeof waitMs === 'number' && waitMs >= 0, label, 'task.waitMs must be 0 or more');
  return { checkpoint, attempts, waitMs, keepMs };
}

export const NO_SUCH_TASK = 'No task has that id. It may have expired.';
