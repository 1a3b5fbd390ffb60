import {
  BehaviorSubject,
  defer,
  filter,
  ignoreElements,
  map,
  merge,
  NEVER,
  Observable,
  of,
  Subject,
  switchMap,
  takeUntil,
  tap,
  type NextObserver,
} from 'rxjs';
import { ErrorCode, TesseronError, tooLate } from '../protocol/errors.js';
import { fromHost } from '../protocol/from-host.js';
import type { Hello } from '../protocol/methods.js';
import {
  actionDescriptor,
  resourceDescriptor,
  type ActionDescriptor,
  type AppInfo,
  type LogEntry,
  type ResourceDescriptor,
} from '../protocol/host-shapes.js';
import { DEFAULT_TIMEOUT_MS } from '../protocol/shapes.js';
import { acceptCalls } from '../rpc/accept-calls.js';
import type { Call } from '../rpc/classify.js';
import { deadline } from '../util/deadline.js';
import type { Peer } from '../rpc/peer.js';
import { readListing } from './listing.js';
import { remoteCall$, type Caller, type HostCall } from './remote-call.js';

/** The host's own timeout says more than this end's can, so it gets time to arrive. */
const DEADLINE_MARGIN_MS = 2000;
const RESOURCE_DEADLINE_MS = 30_000;

/** An app as its agent sees it: the gateway's end of one welcomed session. */
export class RemoteApp {
  readonly info: AppInfo;
  readonly actions$: BehaviorSubject<ReadonlyMap<string, ActionDescriptor>>;
  readonly resources$: BehaviorSubject<ReadonlyMap<string, ResourceDescriptor>>;
  /** The logs that belong to no open invocation. */
  readonly logs$ = new Subject<LogEntry>();

  readonly #calls = new Map<string, NextObserver<HostCall>>();
  readonly #watchers = new Map<string, NextObserver<unknown>>();
  #lastId = 0;

  constructor(
    private readonly peer: Peer,
    { app, actions, resources }: Hello,
  ) {
    this.info = app;
    this.actions$ = new BehaviorSubject(readListing(actions, actionDescriptor, peer.onError));
    this.resources$ = new BehaviorSubject(readListing(resources, resourceDescriptor, peer.onError));
  }

  /** Serves the host's calls. Emits this app at once, and completes when the connection closes. */
  serve$(calls$: Observable<Call>): Observable<RemoteApp> {
    const served$ = calls$.pipe(
      acceptCalls(this.peer, fromHost),
      filter((call) => {
        const group = this.#calls.get((call.params as { invocationId: string }).invocationId);
        group?.next(call);
        return !group;
      }),
      tap((call) => this.#receive(call)),
      ignoreElements(),
    );
    return merge(served$, of(this));
  }

  invoke$(name: string, input: unknown, caller: Caller): Observable<unknown> {
    return defer(() => {
      const deadlineMs =
        (this.actions$.value.get(name)?.timeoutMs ?? DEFAULT_TIMEOUT_MS) + DEADLINE_MARGIN_MS;
      return remoteCall$(
        this.peer,
        this.#calls,
        { name, invocationId: `inv-${++this.#lastId}`, input, deadlineMs },
        caller,
      );
    });
  }

  read$(name: string): Observable<unknown> {
    return this.peer.request$('resources/read', { name }).pipe(
      deadline(RESOURCE_DEADLINE_MS, tooLate('The app did not answer a read')),
      map(({ value }) => value ?? null),
    );
  }

  /** The values of a resource. It completes when the resource is withdrawn, and fails when the connection closes. */
  watch$(name: string): Observable<unknown> {
    const { peer } = this;
    return new Observable((subscriber) => {
      const subscriptionId = `sub-${++this.#lastId}`;
      this.#watchers.set(subscriptionId, subscriber);
      subscriber.add(peer.transportClosed$.subscribe((error) => subscriber.error(error)));
      subscriber.add(() => {
        this.#watchers.delete(subscriptionId);
        // Nobody waits for the answer, so the request is withdrawn as soon as it is sent.
        peer
          .request$('resources/unsubscribe', { subscriptionId })
          .subscribe({ error: () => undefined })
          .unsubscribe();
      });
      const withdrawn$ = this.resources$.pipe(
        filter((resources) => !resources.get(name)?.subscribable),
      );
      return peer
        .request$('resources/subscribe', { name, subscriptionId })
        .pipe(
          deadline(RESOURCE_DEADLINE_MS, tooLate('The app did not answer a subscribe')),
          switchMap(() => NEVER.pipe(takeUntil(withdrawn$))),
        )
        .subscribe(subscriber);
    });
  }

  #receive({ id, method, params }: HostCall): unknown {
    switch (method) {
      case 'resources/updated':
        return this.#watchers.get(params.subscriptionId)?.next(params.value ?? null);
      case 'actions/list_changed':
        return this.actions$.next(readListing(params.actions, actionDescriptor, this.peer.onError));
      case 'resources/list_changed':
        return this.resources$.next(
          readListing(params.resources, resourceDescriptor, this.peer.onError),
        );
      case 'log':
        return this.logs$.next(params);
      case 'actions/progress':
        return undefined;
      case 'sampling/request':
      case 'elicitation/request':
        return this.peer.refuse(
          id,
          new TesseronError(ErrorCode.Unauthorized, 'Only an open invocation may ask the agent'),
        );
    }
  }
}
