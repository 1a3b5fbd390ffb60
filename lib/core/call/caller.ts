import { take, tap, throwIfEmpty, type Observable } from 'rxjs';
import { ensure } from '../../protocol/errors.js';
import { isRecord } from '../../protocol/json-values.js';
import type { AgentProfile, JsonSchema } from '../../protocol/shapes.js';
import type { Ending } from '../../util/operators/once-subject.js';
import type { Principal } from '../app/principal.js';
import type { TaskRun } from '../context/task.js';
import { result$, type HandlerResult, type RunSettings } from '../running/result.js';

export interface SampleRequest {
  invocationId: string;
  prompt: string;
  schema?: unknown;
  maxTokens?: number | undefined;
}

export interface ElicitRequest {
  invocationId: string;
  question: string;
  /** A flat form, as MCP has them. */
  schema: unknown;
  /** The page that a confirmation asks the user to open. */
  url?: string;
}

export interface ElicitAnswer {
  action: 'accept' | 'decline' | 'cancel';
  value?: unknown;
}

/** Who wrote a form: `confirm`, the handler itself, or `elicitAs` from a validator. */
export type FormSource = 'confirm' | 'raw' | 'derived';

export type FormRequest = ElicitRequest & { schema: JsonSchema };

/** The agent's part in its calls. One caller may serve many, and its profile is read afresh. */
export interface Caller extends AgentProfile {
  /** Whom the latest answer came from, if that may differ from who began the call. */
  readonly principal?: Principal | undefined;
  /** True while the agent has left with a question, from which it may never come back. */
  readonly isAway?: boolean;
  /** Asks the model, and gives the content. A question is unsubscribed when its call ends. */
  readonly sample$?: (request: SampleRequest) => Observable<unknown>;
  /** Asks the user. Failing with -32602 says that the answer did not fit its form. */
  readonly elicit$?: (request: FormRequest, source: FormSource) => Observable<ElicitAnswer>;
  /** Fires when the way in closes, which ends its open calls as `'closed'`. */
  readonly closed$?: Ending;
  /** Throws if the way in cannot carry this output, which then fails the call. */
  readonly assertDeliverable?: (output: unknown) => void;
  /** Runs the end of a call in one piece, for a peer that may react to its answer at once. */
  readonly atomically?: (end: () => void) => void;
}

export interface CallRequest {
  readonly name: string;
  readonly input?: unknown;
  /** Default: one that no other caller uses. */
  readonly invocationId?: string;
  readonly route?: string | undefined;
  /** For an action that is a task. Default: a first run, whose checkpoints are kept nowhere. */
  readonly task?: TaskRun | undefined;
  /** Whether the agent can ask its user to open a URL. */
  readonly opensUrls?: boolean | undefined;
  /** Cancels the call, which still emits its `settled`. */
  readonly cancel$?: Observable<unknown>;
}

/** The code that plays an agent's part. Of an Observable, the first value counts. */
export interface Answerers {
  /** Plays the model: gives the content. */
  readonly onSample?: ((request: SampleRequest) => unknown) | undefined;
  /** Plays the user, for confirmations and forms. */
  readonly onElicit?: ((request: ElicitRequest) => HandlerResult<ElicitAnswer>) | undefined;
}

export function answeredBy(
  { onSample, onElicit }: Answerers,
  settings: RunSettings,
): Pick<Caller, 'sample$' | 'elicit$'> {
  const answer$ = <T>(part: () => HandlerResult<T>): Observable<T> =>
    result$<T>(part, settings).pipe(
      take(1),
      throwIfEmpty(() => new Error('The agent gave no answer')),
    );
  return {
    sample$: onSample && ((request) => answer$(() => onSample(request))),
    elicit$:
      onElicit &&
      ((request) => answer$(() => onElicit(request)).pipe(tap<ElicitAnswer>(ensureAnswer))),
  };
}

const ensureAnswer = (answer: unknown): void =>
  ensure(isRecord(answer), 'onElicit', "it must give an object, such as { action: 'accept' }");
