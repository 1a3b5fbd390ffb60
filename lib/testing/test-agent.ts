import {
  firstValueFrom,
  map,
  noop,
  ReplaySubject,
  Subject,
  throwIfEmpty,
  type Observable,
} from 'rxjs';
import { claimAtOnce$ } from '../agent/claim-at-once.js';
import type { RemoteApp } from '../agent/remote-app.js';
import type { Caller, ElicitAnswer, ElicitRequest, SampleRequest } from '../agent/remote-call.js';
import { internalsOf, type App } from '../core/app.js';
import { result$, type HandlerResult } from '../host/result.js';
import { serve$ } from '../host/serve.js';
import { fromHost } from '../protocol/from-host.js';
import { DEFAULT_LIMITS as limits } from '../protocol/limits.js';
import type {
  ActionDescriptor,
  LogEntry,
  ProgressUpdate,
  ResourceDescriptor,
} from '../protocol/host-shapes.js';
import { ALL_CAPABILITIES, type Agent, type Capabilities } from '../protocol/shapes.js';
import { parseFrame, stringifyFrame } from '../rpc/json.js';
import { createPeer, type Link } from '../rpc/peer.js';
import { TEST_AGENT } from './wire.js';

/** The options of `testAgent()`. */
export interface TestAgentOptions {
  /** Default: streaming and subscriptions; sampling if `onSample` is given; elicitation if `onElicit` is. */
  readonly capabilities?: Partial<Capabilities>;
  readonly agent?: Agent;
  /** Plays the model: gives the content. */
  readonly onSample?: (request: SampleRequest) => unknown;
  /** Plays the user, for confirmations and forms. */
  readonly onElicit?: (request: ElicitRequest) => HandlerResult<ElicitAnswer>;
}

/** A call's output, as a Promise that rejects with a `TesseronError`, and what the call has reported so far. */
export interface TestCall extends Promise<unknown> {
  readonly progress: readonly ProgressUpdate[];
  readonly logs: readonly LogEntry[];
  /** Replays each report, and completes with the call. */
  readonly progress$: Observable<ProgressUpdate>;
  cancel(): void;
}

/** An agent in memory, connected to one app. */
export interface TestAgent {
  /** What the app offers now, as an agent sees it. */
  readonly actions: ActionDescriptor[];
  readonly resources: ResourceDescriptor[];
  call(name: string, input?: unknown, options?: { route?: string }): TestCall;
  read(name: string): Promise<unknown>;
  /** Cold. Completes when the resource is withdrawn, and fails with -32010 when the transport drops. */
  watch(name: string): Observable<unknown>;
  /** Drops the transport. */
  close(): void;
}

/** An agent in memory that has claimed the app, for async tests. Frames pass through JSON, as on a socket. */
export function testAgent(app: App, options: TestAgentOptions = {}): TestAgent {
  const { agent = TEST_AGENT, onSample, onElicit } = options;
  const capabilities = {
    ...ALL_CAPABILITIES,
    sampling: !!onSample,
    elicitation: !!onElicit,
    ...options.capabilities,
  };
  const { onError } = internalsOf(app);
  const [toHost$, toAgent$] = [new Subject<string>(), new Subject<string>()];
  const linkOf = (inbound$: Subject<string>, outbound$: Subject<string>): Link => ({
    inbound$: inbound$.pipe(map(parseFrame)),
    send: (frame) => outbound$.next(stringifyFrame(frame, limits.nesting)),
  });

  // Both ends are synchronous, so the handshake is over when the host has subscribed.
  let remote!: RemoteApp;
  const connection = claimAtOnce$(
    createPeer(linkOf(toAgent$, toHost$), fromHost, limits, onError),
    agent,
    capabilities,
  ).subscribe({
    next: (claimed) => (remote = claimed),
    error: onError,
  });
  connection.add(serve$(app, linkOf(toHost$, toAgent$), { limits }).subscribe());

  const play$ = <T>(part: () => HandlerResult<T>): Observable<T> =>
    result$(part, { onError }).pipe(throwIfEmpty(() => new Error('The test agent gave no answer')));
  const answers: Caller = {
    sample$: onSample && ((request) => play$(() => onSample(request))),
    elicit$: onElicit && ((request) => play$(() => onElicit(request))),
  };

  return {
    get actions() {
      return [...remote.actions$.value.values()];
    },
    get resources() {
      return [...remote.resources$.value.values()];
    },
    call: (name, input = {}, { route } = {}) =>
      startCall((caller) => remote.invoke$(name, input, { ...answers, ...caller, route })),
    read: (name) => firstValueFrom(remote.read$(name)),
    watch: (name) => remote.watch$(name),
    close: () => connection.unsubscribe(),
  };
}

function startCall(invoke$: (caller: Caller) => Observable<unknown>): TestCall {
  const progress: ProgressUpdate[] = [];
  const logs: LogEntry[] = [];
  const progress$ = new ReplaySubject<ProgressUpdate>(Infinity);
  const cancel$ = new Subject<void>();
  progress$.subscribe((update) => progress.push(update));
  const output = firstValueFrom(
    invoke$({
      cancel$,
      onProgress: (update) => progress$.next(update),
      onLog: (entry) => logs.push(entry),
    }),
  );
  // A test may await the call only later, or never.
  output.finally(() => progress$.complete()).catch(noop);
  return Object.assign(output, {
    progress,
    logs,
    progress$: progress$.asObservable(),
    cancel: () => cancel$.next(),
  });
}
