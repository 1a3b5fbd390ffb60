import {
  catchError,
  distinctUntilChanged,
  EMPTY,
  filter,
  map,
  Subscription,
  switchMap,
  takeUntil,
  throwIfEmpty,
} from 'rxjs';
import { ErrorCode, messageOf, TesseronError, tooLate } from '../protocol/errors.js';
import { orNull } from '../protocol/json-values.js';
import { overLimit } from '../protocol/limits.js';
import type { CallOf } from '../rpc/accept-calls.js';
import { deadline } from '../util/deadline.js';
import type { Connection } from './connection.js';
import { result$ } from './result.js';

type ResourceCall = CallOf<'resources/read' | 'resources/subscribe' | 'resources/unsubscribe'>;

const READ_TIMEOUT_MS = 10_000;

/** Serves one connection's reads and subscriptions, and ends them all when the transport closes. */
export function resourceServer(connection: Connection): (call: ResourceCall) => unknown {
  const { app, peer, onError } = connection;
  const { resources } = app;
  const { limits, refuse, respond } = peer;
  const reads = new Set<Subscription>();
  const subscriptions = new Map<string, Subscription>();
  peer.transportClosed$.subscribe(() =>
    [...reads, ...subscriptions.values()].forEach((open) => open.unsubscribe()),
  );

  function read({ id, params: { name } }: CallOf<'resources/read'>): unknown {
    const resource = resources.current.get(name);
    if (!resource)
      return refuse(
        id,
        new TesseronError(ErrorCode.ActionNotFound, `Resource not readable: ${name}`),
      );
    if (reads.size >= limits.invocations) return refuse(id, overLimit(limits, 'invocations'));
    const value$ = result$(
      () => (resource.read ? resource.read() : resource.source),
      connection,
    ).pipe(
      throwIfEmpty(() => new Error(`Resource ${name} gave no value`)),
      deadline(
        READ_TIMEOUT_MS,
        tooLate(`Resource ${name} needs a source that replays, or a read(): it gave no value`),
      ),
      map((value) => ({ value: orNull(value) })),
    );
    const reading = peer.answer(id, value$);
    reads.add(reading);
    return reading.add(() => reads.delete(reading));
  }

  function subscribe({
    id,
    params: { name, subscriptionId },
  }: CallOf<'resources/subscribe'>): unknown {
    if (!resources.current.get(name)?.source) {
      return refuse(
        id,
        new TesseronError(ErrorCode.ActionNotFound, `Resource not subscribable: ${name}`),
      );
    }
    subscriptions.get(subscriptionId)?.unsubscribe();
    if (subscriptions.size >= limits.subscriptions) {
      return refuse(id, overLimit(limits, 'subscriptions'));
    }
    const subscription = new Subscription(() => subscriptions.delete(subscriptionId));
    subscriptions.set(subscriptionId, subscription);
    respond(id, null);

    const source$ = resources.listing$.pipe(
      map((listing) => listing.get(name)?.source),
      distinctUntilChanged(),
    );
    const values$ = source$.pipe(
      switchMap((source) =>
        result$(() => source, connection).pipe(
          catchError((cause: unknown) => {
            onError(new Error(`Resource ${name} failed: ${messageOf(cause)}`, { cause }));
            return EMPTY;
          }),
        ),
      ),
      takeUntil(source$.pipe(filter((source) => !source))),
    );
    return subscription.add(
      values$.subscribe({
        next: (value) => peer.notify('resources/updated', { subscriptionId, value: orNull(value) }),
        complete: () => subscription.unsubscribe(),
      }),
    );
  }

  return (call) => {
    if (call.method === 'resources/read') return read(call);
    if (call.method === 'resources/subscribe') return subscribe(call);
    subscriptions.get(call.params.subscriptionId)?.unsubscribe();
    return respond(call.id, null);
  };
}
