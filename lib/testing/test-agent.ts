import {
  filter,
  firstValueFrom,
  map,
  noop,
  of,
  ReplaySubject,
  Subject,
  tap,
  type Observable,
} from 'rxjs';
import type { App } from '../core/app/app.js';
import type { Principal } from '../core/app/principal.js';
import type { PromptMessage } from '../core/app/prompt.js';
import { answeredBy, type Answerers, type Caller } from '../core/call/caller.js';
import { toOutput, type CallEvent } from '../core/call/events.js';
import type {
  ActionDescriptor,
  LogEntry,
  ProgressUpdate,
  ResourceDescriptor,
} from '../protocol/host-shapes.js';
import { ALL_CAPABILITIES, type Agent, type Capabilities } from '../protocol/shapes.js';
import { connectInMemory } from './memory-connection.js';
import { TEST_AGENT, throughJson } from './wire.js';

/** The options of `testAgent()`. */
export interface TestAgentOptions extends Answerers {
  /** Default: all four, but sampling only with `onSample`, and elicitation only with `onElicit`. */
  readonly capabilities?: Partial<Capabilities>;
  readonly agent?: Agent;
  /** Who the agent acts for. */
  readonly principal?: Principal;
  /** With `false`, `onElicit` gets every question, even if the app has a dialog that always asks. */
  readonly dialogs?: boolean;
}

/**
 * A call's output, and what it has reported so far. It rejects with a `TesseronError`, whose
 * `cause` is what the call threw.
 */
export interface TestCall extends Promise<unknown> {
  readonly progress: readonly ProgressUpdate[];
  readonly logs: readonly LogEntry[];
  /** What a task has saved, oldest first. */
  readonly checkpoints: readonly unknown[];
  /** Replays each report, and completes with the call. */
  readonly progress$: Observable<ProgressUpdate>;
  cancel(): void;
}

/** An agent in memory, connected to one app. */
export interface TestAgent {
  /** What the app offers now, as an agent sees it. */
  readonly actions: ActionDescriptor[];
  readonly resources: ResourceDescriptor[];
  /** For a task, `saved` and `attempt` start it as after a crash or a hand-over. */
  call(
    name: string,
    input?: unknown,
    options?: { route?: string; saved?: unknown; attempt?: number },
  ): TestCall;
  /** Gives a prompt's messages. */
  prompt(name: string, args?: unknown): Promise<PromptMessage[]>;
  /** Takes a name or a URI. */
  read(name: string): Promise<unknown>;
  /** Cold. Completes when the resource is withdrawn, and fails with -32010 on `close()`. */
  watch(name: string): Observable<unknown>;
  /** Drops the transport. */
  close(): void;
}

/**
 * An agent in memory that has claimed the app, for async tests. Frames pass through JSON.
 *
 * ```ts
 * const agent = testAgent(app, { onElicit: () => ({ action: 'accept' }) });
 * expect(await agent.call('refund', { id: 7 })).to.deep.equal({ refunded: true });
 * ```
 */
export function testAgent(app: App, options: TestAgentOptions = {}): TestAgent {
  const { agent = TEST_AGENT, principal, dialogs, onSample, onElicit } = options;
  const capabilities = {
    ...ALL_CAPABILITIES,
    sampling: !!onSample,
    elicitation: !!onElicit,
    ...options.capabilities,
  };
  const connection = connectInMemory(app, { agent, capabilities }, { principal, dialogs });
  const { handle } = connection;

  const caller: Caller = { agent, capabilities, ...answeredBy(options, connection) };

  return {
    get actions() {
      return [...handle.actions.current.values()];
    },
    get resources() {
      return [...handle.resources.current.values()];
    },
    call(name, input, { route, saved, attempt } = {}) {
      const checkpoints: unknown[] = [];
      const store$ = (json: string): Observable<unknown> => of(checkpoints.push(JSON.parse(json)));
      const task = { saved: saved === undefined ? undefined : throughJson(saved), attempt, store$ };
      const request = { name, input, route, task, opensUrls: capabilities.elicitation };
      return Object.assign(
        startCall((cancel$) => handle.call$({ ...request, cancel$ }, caller)),
        { checkpoints },
      );
    },
    prompt: (name, input) =>
      firstValueFrom(handle.prompt$({ name, input }, caller).pipe(toOutput())) as Promise<
        PromptMessage[]
      >,
    read: (name) => firstValueFrom(handle.read$(name)),
    watch: (name) =>
      handle.watch$(name).pipe(
        filter((change) => 'value' in change),
        map(({ value }) => value),
      ),
    close: connection.close,
  };
}

function startCall(
  call$: (cancel$: Observable<void>) => Observable<CallEvent>,
): Promise<unknown> & Pick<TestCall, 'progress' | 'logs' | 'progress$' | 'cancel'> {
  const progress: ProgressUpdate[] = [];
  const logs: LogEntry[] = [];
  const progress$ = new ReplaySubject<ProgressUpdate>(Infinity);
  const cancel$ = new Subject<void>();
  progress$.subscribe((update) => progress.push(update));
  function note(event: CallEvent): void {
    if (event.type !== 'progress' && event.type !== 'log') return;
    const { type, actionName, invocationId, ...report } = event;
    if (type === 'log') logs.push(report as LogEntry);
    else progress$.next(report);
  }
  const output = firstValueFrom(call$(cancel$).pipe(tap(note), toOutput()));
  // A test may await the call only later, or never.
  output.finally(() => progress$.complete()).catch(noop);
  return Object.assign(output, {
    progress,
    logs,
    progress$: progress$.asObservable(),
    cancel: () => cancel$.next(),
  });
}
