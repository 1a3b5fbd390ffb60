import {
  defer,
  filter,
  ignoreElements,
  map,
  merge,
  NEVER,
  noop,
  Observable,
  of,
  startWith,
  Subject,
  switchMap,
  takeUntil,
  tap,
} from 'rxjs';
import * as z from 'zod/mini';
import type { AppHandle, ResourceChange } from '../../core/app/app-handle.js';
import { emptyListing } from '../../core/app/listing.js';
import { CallReport } from '../../core/call/call-report.js';
import type { CallEvent } from '../../core/call/events.js';
import { newInvocationId } from '../../core/call/ids.js';
import { ErrorCode, TesseronError, tooLate } from '../../protocol/errors.js';
import { actionDescriptor, resourceDescriptor, type LogEntry } from '../../protocol/host-shapes.js';
import { isRecord } from '../../protocol/json-values.js';
import { DEFAULT_TIMEOUT_MS } from '../../protocol/shapes.js';
import type { Call } from '../../rpc/classify.js';
import { deadline } from '../../util/operators/deadline.js';
import { KeyedSubject } from '../../util/operators/keyed-subject.js';
import { acceptCalls, type CallOf } from '../accept-calls.js';
import { fromHost } from '../from-host.js';
import type { Hello, HostMethod } from '../methods.js';
import type { Peer } from '../peer.js';
import { remoteInvocation$, type InvocationFrame } from './remote-invocation.js';
import { RemoteListing } from './remote-listing.js';

/** The host's own timeout says more than this end's can, so it gets time to arrive. */
const DEADLINE_MARGIN_MS = 2000;
const RESOURCE_DEADLINE_MS = 30_000;

/** The far end of a welcomed session, as a handle. Emits it at once, and completes on the close. */
export function remoteHandle$(
  peer: Peer,
  hello: Hello,
  calls$: Observable<Call>,
): Observable<AppHandle> {
  const actions = new RemoteListing(actionDescriptor, peer.onError);
  // A remote resource keeps its default URI, so that one app cannot take over another's.
  const resources = new RemoteListing(z.omit(resourceDescriptor, { uri: true }), peer.onError);
  actions.replace(hello.actions);
  resources.replace(hello.resources);
  const logs$ = new Subject<LogEntry>();
  const invocationFrames = new KeyedSubject<InvocationFrame>();
  /** By subscription id. */
  const values = new KeyedSubject<ResourceChange>();
  /** By the name of the resource. */
  const failures = new KeyedSubject<ResourceChange>();
  let subscriptions = 0;

  function receive(call: CallOf<HostMethod>): unknown {
    switch (call.method) {
      case 'resources/updated':
        return values.next(call.params.subscriptionId, { value: call.params.value ?? null });
      case 'actions/list_changed':
        return actions.replace(call.params.actions);
      case 'resources/list_changed':
        return resources.replace(call.params.resources);
    }
    if (invocationFrames.next(call.params.invocationId ?? '', call)) return undefined;
    if (call.method === 'log') return receiveLog(call.params);
    const refusal = 'Only an open invocation may ask the agent';
    return (
      call.id !== undefined &&
      peer.refuse(call.id, new TesseronError(ErrorCode.Unauthorized, refusal))
    );
  }

  function receiveLog(entry: LogEntry): void {
    const stale = isRecord(entry.meta) && entry.meta.stale;
    if (typeof stale === 'string') failures.next(stale, { failure: entry.message });
    logs$.next(entry);
  }

  const watch$ = (name: string): Observable<ResourceChange | 'watching'> =>
    new Observable((subscriber) => {
      const subscriptionId = `sub-${++subscriptions}`;
      const changes$ = merge(values.of$(subscriptionId), failures.of$(name));
      subscriber.add(changes$.subscribe((change) => subscriber.next(change)));
      subscriber.add(peer.transportClosed$.subscribe((error) => subscriber.error(error)));
      // Nobody waits for the answer, so the request is withdrawn as soon as it is sent.
      subscriber.add(() =>
        peer
          .request$('resources/unsubscribe', { subscriptionId })
          .subscribe({ error: noop })
          .unsubscribe(),
      );
      const withdrawn$ = resources.entry$(name).pipe(filter((entry) => !entry?.subscribable));
      return peer
        .request$('resources/subscribe', { name, subscriptionId })
        .pipe(
          deadline(RESOURCE_DEADLINE_MS, tooLate('The app did not answer a subscribe')),
          switchMap(() => NEVER.pipe(startWith('watching' as const), takeUntil(withdrawn$))),
        )
        .subscribe(subscriber);
    });

  const handle: AppHandle = {
    info: hello.app,
    actions,
    resources,
    templates: emptyListing(),
    prompts: emptyListing(),
    logs$,
    call$: (request, caller) =>
      defer(() => {
        const timeoutMs = actions.get(request.name)?.timeoutMs ?? DEFAULT_TIMEOUT_MS;
        const deadlineMs = timeoutMs + DEADLINE_MARGIN_MS;
        return remoteInvocation$(peer, invocationFrames, { ...request, deadlineMs }, caller);
      }),
    prompt$: ({ name, invocationId = newInvocationId(), input }, { agent }) =>
      new Observable<CallEvent>((subscriber) => {
        const report = new CallReport(name, invocationId, (event) => subscriber.next(event));
        const error = new TesseronError(ErrorCode.ActionNotFound, `Prompt not found: ${name}`);
        report.started(input, agent);
        report.settled({ outcome: 'failed', error });
        subscriber.complete();
      }),
    read$: (name) =>
      peer.request$('resources/read', { name }).pipe(
        deadline(RESOURCE_DEADLINE_MS, tooLate('The app did not answer a read')),
        map(({ value }) => value ?? null),
      ),
    watch$: (name) => watch$(name).pipe(filter((change) => change !== 'watching')),
    changes$: (name) =>
      watch$(name).pipe(map((change) => (change === 'watching' ? change : 'changed'))),
    complete$: () => of([]),
  };
  return merge(
    calls$.pipe(acceptCalls(peer, fromHost), tap(receive), ignoreElements()),
    of(handle),
  );
}
