import { finalize, map, Observable, Subject, tap } from 'rxjs';
import type { AppHandle, UriParams } from '../core/app/app-handle.js';
import {
  internalsOf,
  localHandle,
  type App,
  type AppInternals,
  type HandleOptions,
} from '../core/app/app.js';
import { traced } from '../core/app/trace.js';
import type { CallEvent, TraceEntry } from '../core/call/events.js';
import type { TaskRun } from '../core/context/task.js';
import { locate } from '../core/resources/resource-uris.js';
import type { OnError } from '../protocol/errors.js';
import { DEFAULT_LIMITS as limits } from '../protocol/limits.js';
import type { AgentProfile } from '../protocol/shapes.js';
import { parseFrame, stringifyFrame } from '../rpc/json.js';
import { claimHost$ } from '../tesseron/agent/claim-host.js';
import { fromHost } from '../tesseron/from-host.js';
import { toWireValue } from '../tesseron/host/resource-server.js';
import { serveHandle$ } from '../tesseron/host/serve.js';
import { createPeer, type Link } from '../tesseron/peer.js';
import { throughJson } from './wire.js';

const agentsSoFar = new WeakMap<AppInternals, number>();

/** An app's first agent counts `inv-1`, `inv-2`; its second `inv-2-1`, `inv-2-2`. */
function invocationIds(app: AppInternals): () => string {
  const agentNumber = (agentsSoFar.get(app) ?? 0) + 1;
  agentsSoFar.set(app, agentNumber);
  let calls = 0;
  return () => (agentNumber === 1 ? `inv-${++calls}` : `inv-${agentNumber}-${++calls}`);
}

const linkOf = (inbound$: Subject<string>, outbound$: Subject<string>): Link => ({
  inbound$: inbound$.pipe(map(parseFrame)),
  send: (frame) => outbound$.next(stringifyFrame(frame, limits.nesting)),
});

/**
 * An app as a test agent sees it: through a session in memory, except for prompts and templates,
 * which Tesseron's wire lacks. Resources go by name or by URI, and errors keep their cause.
 */
export function connectInMemory(
  app: App,
  { agent, capabilities }: AgentProfile,
  options: Pick<HandleOptions, 'principal' | 'dialogs'>,
): { handle: AppHandle; onError: OnError; close: () => void } {
  const { onError } = internalsOf(app);
  const nextId = invocationIds(internalsOf(app));
  const [toHost$, toAgent$] = [new Subject<string>(), new Subject<string>()];

  // What was thrown never crosses the wire, so it is taken from the host's side.
  const causes = new Map<string, unknown>();
  const trace$ = new Subject<TraceEntry>();
  trace$.subscribe((entry) => {
    if ('thrown' in entry) causes.set(`call ${entry.invocationId}`, entry.thrown);
    if (entry.type === 'read' && entry.error instanceof Error)
      causes.set(`read ${entry.resourceName}`, entry.error.cause ?? entry.error);
  });
  function restoreCause(error: unknown, key: string): void {
    if (causes.has(key) && causes.get(key) !== error)
      Object.assign(error as Error, { cause: causes.get(key) });
    causes.delete(key);
  }
  const withCause = tap((event: CallEvent) => {
    if (event.type === 'settled' && event.outcome !== 'succeeded')
      restoreCause(event.error, `call ${event.invocationId}`);
  });

  // Both ends are synchronous, so the handshake is over when the host has subscribed.
  const local = traced(localHandle(app, options), trace$);
  // A task's checkpoint does not cross the wire either, so it is handed straight to the host's
  // side.
  const tasks = new Map<string | undefined, TaskRun | undefined>();
  const hosted: AppHandle = {
    ...local,
    call$: (request, caller) =>
      local.call$({ ...request, task: tasks.get(request.invocationId) }, caller),
  };
  const peer = createPeer(linkOf(toAgent$, toHost$), fromHost, limits, onError);
  let remote!: AppHandle;
  const connection = claimHost$(peer, agent, capabilities).subscribe({
    next: (claimed) => (remote = claimed),
    error: onError,
  });
  connection.add(
    serveHandle$(
      hosted,
      linkOf(toHost$, toAgent$),
      { limits, inMemory: true },
      onError,
    ).subscribe(),
  );

  /** A resource is served across the session, and a template straight from the app. */
  const served$ = <T>(
    nameOrUri: string,
    ofResource$: (name: string) => Observable<T>,
    ofTemplate$: (name: string, params: UriParams) => Observable<T>,
  ): Observable<T> =>
    new Observable<T>((subscriber) => {
      const found = local.resources.get(nameOrUri) ? undefined : locate(local, nameOrUri);
      const name = found?.resource.name ?? nameOrUri;
      subscriber.add(peer.transportClosed$.subscribe((error) => subscriber.error(error)));
      const values$ =
        found && local.templates.get(name) ? ofTemplate$(name, found.params) : ofResource$(name);
      return values$
        .pipe(tap({ error: (error: unknown) => restoreCause(error, `read ${name}`) }))
        .subscribe(subscriber);
    });

  const onWire = (name: string, value: unknown): unknown =>
    throughJson(toWireValue(value, local.templates.get(name)));

  const handle: AppHandle = {
    ...remote,
    call$(request, caller) {
      const invocationId = nextId();
      tasks.set(invocationId, request.task);
      return remote.call$({ ...request, invocationId }, caller).pipe(
        withCause,
        finalize(() => tasks.delete(invocationId)),
      );
    },
    prompt$: (request, caller) =>
      local
        .prompt$(
          { ...request, invocationId: nextId() },
          { ...caller, closed$: peer.transportClosed$ },
        )
        .pipe(withCause),
    read$: (nameOrUri) =>
      served$(
        nameOrUri,
        (name) => remote.read$(name),
        (name, params) => local.read$(name, params).pipe(map((value) => onWire(name, value))),
      ),
    watch$: (nameOrUri) =>
      served$(
        nameOrUri,
        (name) => remote.watch$(name),
        (name, params) =>
          local
            .watch$(name, params)
            .pipe(
              map((change) => ('value' in change ? { value: onWire(name, change.value) } : change)),
            ),
      ),
  };
  return { handle, onError, close: () => connection.unsubscribe() };
}
