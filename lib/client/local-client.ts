import {
  BehaviorSubject,
  distinctUntilChanged,
  EMPTY,
  finalize,
  map,
  mergeMap,
  NEVER,
  of,
  ReplaySubject,
  switchMap,
  take,
  type Observable,
  type OperatorFunction,
} from 'rxjs';
import { TASK } from '../core/app/action.js';
import type { UriParams } from '../core/app/app-handle.js';
import { internalsOf, localHandle, type App, type AppInternals } from '../core/app/app.js';
import { follow$ } from '../core/app/listing.js';
import type { Principal } from '../core/app/principal.js';
import type { ToolResult } from '../core/app/tool-result.js';
import { answeredBy, type Caller, type CallRequest } from '../core/call/caller.js';
import { toOutput, type CallEvent } from '../core/call/events.js';
import { newInvocationId } from '../core/call/ids.js';
import { NO_SUCH_TASK, type TaskSettings } from '../core/context/task.js';
import { locate } from '../core/resources/resource-uris.js';
import { isBytes } from '../core/resources/resource-values.js';
import { ErrorCode, TesseronError, type OnError } from '../protocol/errors.js';
import type { ActionDescriptor, LogEntry } from '../protocol/host-shapes.js';
import { messageOf } from '../protocol/message-of.js';
import { ALL_CAPABILITIES } from '../protocol/shapes.js';
import { toTool } from '../tools/listing/tool.js';
import type { Tool } from '../tools/mcp-shapes.js';
import { readInput } from '../tools/read-input.js';
import { Notes } from '../tools/results/notes.js';
import { toDataUrl } from '../util/bytes.js';
import { memoize } from '../util/memoize.js';
import { expiry } from '../util/operators/deadline.js';
import { OnceSubject } from '../util/operators/once-subject.js';
import { reportUnknownOptions } from '../util/unknown-options.js';
import {
  toClient,
  type Answer,
  type CallOptions,
  type Client,
  type ClientOptions,
  type ClientSource,
} from './client.js';
import { currentAndLater$ } from './current-and-later.js';

/** The options of `localClient()`. */
export interface LocalClientOptions extends ClientOptions {
  /** Who is calling, for `ctx.principal`, `allow` and `scopes`. */
  readonly principal?: Principal | undefined;
}

const LOCAL_AGENT = { id: 'local-client', name: 'The app itself' };

/** A task that was started with `onTask`, which no subscription holds. */
interface LocalTask {
  readonly owner: string | undefined;
  /** Replays its last reports, and its end. */
  readonly events$: Observable<CallEvent>;
  /** Who can be asked its questions, oldest first. */
  readonly joined$: BehaviorSubject<readonly CallOptions[]>;
  readonly notes: Notes;
}

const tasksOf = /* @__PURE__ */ memoize((_: AppInternals) => new Map<string, LocalTask>());

/** No caller may hold a value that is the app's own. */
const copyOf = <T>(value: T): T => JSON.parse(JSON.stringify(value)) as T;

function callerFor(options: CallOptions, onError: OnError): Caller {
  const capabilities = {
    ...ALL_CAPABILITIES,
    sampling: !!options.onSample,
    elicitation: !!options.onElicit,
  };
  return { agent: LOCAL_AGENT, capabilities, ...answeredBy(options, { onError }) };
}

const toAnswer = (
  { onProgress, onLog }: CallOptions,
  notes: Notes,
): OperatorFunction<CallEvent, Answer> =>
  mergeMap((event) => {
    notes.observe(event);
    if (event.type === 'progress' || event.type === 'log') {
      const { type, actionName, invocationId, ...report } = copyOf(event);
      if (type === 'log') onLog?.(report as LogEntry);
      else onProgress?.(report);
    }
    if (event.type !== 'settled') return EMPTY;
    if (event.outcome !== 'succeeded') throw event.error;
    const output = copyOf(event.output);
    return of({ output, result: event.isToolResult && (output as ToolResult), notes: notes.texts });
  });

/**
 * A client of an app in this process, such as for a chat inside its page. Its calls run as an agent's do.
 *
 * ```ts
 * const shop = localClient<typeof actions>(app);
 * query$.pipe(switchMap((query) => shop.call$('search', { query })));
 * ```
 */
export function localClient<Actions = unknown>(
  app: App,
  options: LocalClientOptions = {},
): Client<Actions> {
  const { principal } = options;
  const { onError } = internalsOf(app);
  reportUnknownOptions('localClient()', options, ['principal', 'onElicit', 'onSample'], onError);
  const handle = localHandle(app, { principal });
  const tasks = tasksOf(internalsOf(app));
  const closed$ = new OnceSubject<unknown>();

  function task$(id: string, joiner: CallOptions): Observable<Answer> {
    const task = tasks.get(id);
    if (!task || task.owner !== principal?.id)
      throw new TesseronError(ErrorCode.ActionNotFound, NO_SUCH_TASK);
    const { events$, joined$, notes } = task;
    joined$.next([...joined$.value, joiner]);
    return events$.pipe(
      toAnswer(joiner, notes),
      finalize(() => joined$.next(joined$.value.filter((other) => other !== joiner))),
    );
  }

  function startTask$(
    request: CallRequest,
    { keepMs }: TaskSettings,
    starter: CallOptions,
    notes: Notes,
  ): Observable<Answer> {
    const id = newInvocationId();
    const events$ = new ReplaySubject<CallEvent>(100);
    const joined$ = new BehaviorSubject<readonly CallOptions[]>([]);
    // A question waits for someone to join, and goes to the next if that one leaves.
    const askJoined$ = <T>(ask$: (caller: Caller) => Observable<T> | undefined): Observable<T> =>
      joined$.pipe(
        map((joined) => joined.at(-1)),
        distinctUntilChanged(),
        switchMap((joiner) => (joiner && ask$(callerFor(joiner, onError))) ?? NEVER),
        take(1),
      );
    const caller: Caller = {
      ...callerFor(starter, onError),
      sample$: (question) => askJoined$(({ sample$ }) => sample$?.(question)),
      elicit$: (question, source) => askJoined$(({ elicit$ }) => elicit$?.(question, source)),
    };
    tasks.set(id, { owner: principal?.id, events$, joined$, notes });
    starter.onTask?.(id);
    handle
      .call$({ ...request, invocationId: id }, caller)
      .pipe(finalize(() => expiry(keepMs, () => tasks.delete(id))))
      .subscribe(events$);
    return task$(id, starter);
  }

  function call$(name: string, args: unknown, callOptions: CallOptions): Observable<Answer> {
    const action = handle.actions.get(name);
    const { input, ignored } = readInput(action?.inputSchema ?? {}, args);
    const notes = new Notes();
    notes.addIgnored(ignored);
    const request = { name, input, opensUrls: !!callOptions.onElicit };
    const caller = { ...callerFor(callOptions, onError), closed$ };
    const task = callOptions.onTask && action?.[TASK];
    if (!task) return handle.call$(request, caller).pipe(toAnswer(callOptions, notes));
    return handle.admit$!(request, caller).pipe(
      toOutput(),
      switchMap(() => startTask$(request, task, callOptions, notes)),
    );
  }

  /** Finds a resource, with the function that makes a caller's own copy of its value. */
  function resourceAt(nameOrUri: string): {
    name: string;
    params: UriParams | undefined;
    copy: (value: unknown) => unknown;
  } {
    const named = handle.resources.get(nameOrUri);
    const { resource, params } = (named ? { resource: named } : locate(handle, nameOrUri)) ?? {};
    const copy = (value: unknown): unknown =>
      isBytes(value) ? toDataUrl(value, resource?.mimeType) : copyOf(value);
    return { name: resource?.name ?? nameOrUri, params, copy };
  }

  const toolOf = memoize((action: ActionDescriptor): Tool[] => {
    try {
      return [toTool(action.name, action)];
    } catch (cause) {
      onError(new Error(`Left out ${JSON.stringify(action.name)}: ${messageOf(cause)}`, { cause }));
      return [];
    }
  });

  const source: ClientSource = {
    closed$,
    call$,
    task$,
    read$(nameOrUri) {
      const { name, params, copy } = resourceAt(nameOrUri);
      return handle.read$(name, params).pipe(map(copy));
    },
    watch$(nameOrUri) {
      const { name, params, copy } = resourceAt(nameOrUri);
      return currentAndLater$(handle, name, params).pipe(
        map((change) => ('value' in change ? { value: copy(change.value) } : change)),
      );
    },
    listing$: follow$(handle.actions.changed$, () =>
      [...handle.actions.current.values()].flatMap(toolOf),
    ),
  };
  return toClient(source, options, onError);
}
