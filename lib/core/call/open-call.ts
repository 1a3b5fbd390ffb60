import type { Subscription } from 'rxjs';
import type { TesseronError } from '../../protocol/errors.js';
import type { AppInfo } from '../../protocol/host-shapes.js';
import type { Countdown } from '../../util/operators/deadline.js';
import type { OnceSubject } from '../../util/operators/once-subject.js';
import type { Principal } from '../app/principal.js';
import type { Dialogs } from '../questions/dialogs.js';
import type { RunSettings } from '../running/result.js';
import type { CallReport } from './call-report.js';
import type { Caller } from './caller.js';
import type { CancellationReason } from './events.js';
import type { FailureSettings } from './failures.js';
import type { TaskRun } from '../context/task.js';

/** What every call, read and watch of one local handle shares. */
export interface HandleSettings extends RunSettings, FailureSettings {
  readonly info: AppInfo;
  readonly principal: Principal | undefined;
  /** The HTTP request that the handle serves, as its framework has it. */
  readonly platformRequest?: unknown;
  readonly dialogs: Dialogs;
}

export interface Cancellation {
  readonly reason: CancellationReason;
  readonly error: TesseronError;
}

/** A call in progress, as its context, its policy and its middleware see it. */
export interface OpenCall {
  readonly settings: HandleSettings;
  readonly caller: Caller;
  /** As it came. */
  readonly input: unknown;
  readonly route: string | undefined;
  readonly task?: TaskRun | undefined;
  readonly opensUrls?: boolean | undefined;
  readonly report: CallReport;
  readonly deadline: Countdown;
  /** Whether what it runs is still registered, and allowed to this principal. */
  readonly isOfferedTo: (principal: Principal | undefined) => boolean;
  /** Fires on cancel, timeout or close. It completes empty after the handler's own answer. */
  readonly cancellation$: OnceSubject<Cancellation>;
  /** Whatever the app's code has subscribed to. It ends last. */
  readonly work: Subscription;
  /** The handler's context, once it has one. */
  context?: { cancelled: boolean } | undefined;
  /** Made when the handler first asks for its signal, which costs as much as a whole call. */
  abortController?: AbortController;
  /** Set by a policy, which keeps the call's turn until its Promises have settled. */
  onPromise?: RunSettings['onPromise'];
  /** Set by a policy: says what keeps the call from its turn, which explains a timeout. */
  explainWait?: () => string | undefined;
  /** Whether a stream has emitted and not completed, which explains a timeout. */
  hasEmitted: boolean;
}

/** False from the moment the way in closes, even before this call's turn to be cancelled. */
export const isOpen = ({ report, caller }: OpenCall): boolean =>
  !report.isSettled && !caller.closed$?.ended;

/** Where a context, a reader and a completion keep the request of their handle. */
export const PLATFORM_REQUEST = Symbol.for('tesseron-rx.request');

/** Who reads a resource, or asks for suggestions. */
export const askerOf = ({
  principal,
  platformRequest,
}: HandleSettings): { principal: Principal | undefined } =>
  platformRequest ? { principal, ...{ [PLATFORM_REQUEST]: platformRequest } } : { principal };
