import { filter, map, repeat, Subscription, type Observable } from 'rxjs';
import type { AppHandle, ResourceChange } from '../../core/app/app-handle.js';
import { isBytes } from '../../core/resources/resource-values.js';
import { notSubscribable } from '../../protocol/errors.js';
import type { ResourceDescriptor } from '../../protocol/host-shapes.js';
import { overLimit } from '../../protocol/limits.js';
import { toDataUrl } from '../../util/bytes.js';
import type { CallOf } from '../accept-calls.js';
import type { Peer } from '../peer.js';

export type ResourceCall = CallOf<
  'resources/read' | 'resources/subscribe' | 'resources/unsubscribe'
>;

export const toWireValue = (value: unknown, resource?: ResourceDescriptor): unknown =>
  isBytes(value) ? toDataUrl(value, resource?.mimeType) : value;

/**
 * Serves one connection's reads and subscriptions, and ends them all when the transport closes.
 * `burstEnd$` emits once the list changes so far have been announced.
 */
export function resourceServer(
  app: AppHandle,
  peer: Peer,
  burstEnd$: Observable<unknown>,
): (call: ResourceCall) => unknown {
  const { limits, refuse, respond } = peer;
  const reads = new Set<Subscription>();
  const subscriptions = new Map<string, Subscription>();
  peer.transportClosed$.subscribe(() =>
    [...reads, ...subscriptions.values()].forEach((open) => open.unsubscribe()),
  );

  const onWire = (name: string, value: unknown): unknown =>
    toWireValue(value, app.resources.get(name));

  /** Other gateways would take an update with no value for `null`, so a failure goes as a log. */
  function tell(name: string, subscriptionId: string, change: ResourceChange): void {
    if ('value' in change)
      peer.notify('resources/updated', { subscriptionId, value: onWire(name, change.value) });
    else peer.notify('log', { level: 'error', message: change.failure, meta: { stale: name } });
  }

  function read({ id, params: { name } }: CallOf<'resources/read'>): unknown {
    if (reads.size >= limits.invocations) return refuse(id, overLimit(limits, 'invocations'));
    const result$ = app.read$(name).pipe(map((value) => ({ value: onWire(name, value) })));
    const reading = peer.answer(id, result$);
    reads.add(reading);
    return reading.add(() => reads.delete(reading));
  }

  function subscribe({ id, params }: CallOf<'resources/subscribe'>): unknown {
    const { name, subscriptionId } = params;
    const isSubscribable = (): boolean => app.resources.get(name)?.subscribable === true;
    if (!isSubscribable()) return refuse(id, notSubscribable(name));
    const refusal = app.resources.refusalOf?.(name);
    if (refusal) return refuse(id, refusal);
    subscriptions.get(subscriptionId)?.unsubscribe();
    if (subscriptions.size >= limits.subscriptions)
      return refuse(id, overLimit(limits, 'subscriptions'));
    const subscription = new Subscription(() => subscriptions.delete(subscriptionId));
    subscriptions.set(subscriptionId, subscription);
    respond(id, null);

    // The agent never hears of a withdrawal that one burst undoes, so that must not end its watch.
    const values$ = app
      .watch$(name)
      .pipe(repeat({ delay: () => burstEnd$.pipe(filter(isSubscribable)) }));
    const end = (): void => subscription.unsubscribe();
    return subscription.add(
      values$.subscribe({
        next: (change) => tell(name, subscriptionId, change),
        error: end,
        complete: end,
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
