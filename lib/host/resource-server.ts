import {
  catchError,
  distinctUntilChanged,
  EMPTY,
  map,
  Subscription,
  switchMap,
  takeUntil,
  filter,
  throwIfEmpty,
} from 'rxjs';
import { ErrorCode, messageOf, TesseronError } from '../protocol/errors.js';
import { orNull } from '../protocol/frames.js';
import { overLimit } from '../protocol/limits.js';
import type { CallOf } from '../rpc/accept-calls.js';
import { deadline } from '../rpc/deadline.js';
import type { Connection } from './connection.js';
import { result$ } from './result.js';

const READ_TIMEOUT_MS = 10_000;

/** Serves one connection's reads and subscriptions, and ends them all when it is unsubscribed. */
export class ResourceServer extends Subscription {
  readonly #reads = new Set<Subscription>();
  readonly #subscriptions = new Map<string, Subscription>();

  constructor(private readonly connection: Connection) {
    super(() => [...this.#reads, ...this.#subscriptions.values()].forEach((open) => open.unsubscribe()));
  }

  read({ id, params: { name } }: CallOf<'resources/read'>): unknown {
    const { app, peer, guard } = this.connection;
    const resource = app.resources.current.get(name);
    if (!resource)
      return peer.refuse(id, new TesseronError(ErrorCode.ActionNotFound, `Resource not readable: ${name}`));
    if (this.#reads.size >= peer.limits.invocations)
      return peer.refuse(id, overLimit('Too many open reads', 'invocations', peer.limits));
    const value$ = result$(() => (resource.read ? resource.read() : resource.source), guard).pipe(
      throwIfEmpty(() => new Error(`Resource ${name} completed without a value`)),
      deadline(READ_TIMEOUT_MS, `Resource ${name} needs a source that replays, or a read(): it gave no value`),
      map((value) => ({ value: orNull(value) })),
    );
    const read = peer.answer(id, value$);
    this.#reads.add(read);
    return read.add(() => this.#reads.delete(read));
  }

  subscribe({ id, params: { name, subscriptionId } }: CallOf<'resources/subscribe'>): unknown {
    const { app, peer, guard } = this.connection;
    if (!app.resources.current.get(name)?.source) {
      return peer.refuse(id, new TesseronError(ErrorCode.ActionNotFound, `Resource not subscribable: ${name}`));
    }
    this.#subscriptions.get(subscriptionId)?.unsubscribe();
    if (this.#subscriptions.size >= peer.limits.subscriptions) {
      return peer.refuse(id, overLimit('Too many subscriptions', 'subscriptions', peer.limits));
    }
    const subscription = new Subscription(() => this.#subscriptions.delete(subscriptionId));
    this.#subscriptions.set(subscriptionId, subscription);
    peer.respond(id, null);

    const source$ = app.resources.listing$.pipe(
      map((resources) => resources.get(name)?.source),
      distinctUntilChanged(),
    );
    const values$ = source$.pipe(
      switchMap((source) =>
        result$(() => source, guard).pipe(
          catchError((cause: unknown) => {
            guard.onError(new Error(`The source of resource "${name}" failed: ${messageOf(cause)}`, { cause }));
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

  end({ id, params }: CallOf<'resources/unsubscribe'>): void {
    this.#subscriptions.get(params.subscriptionId)?.unsubscribe();
    this.connection.peer.respond(id, null);
  }
}
