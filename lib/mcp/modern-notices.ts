import {
  SUBSCRIPTION_ID_META_KEY,
  type JSONRPCNotification,
  type SubscriptionFilter,
} from '@modelcontextprotocol/server';
import { map, merge, Observable } from 'rxjs';
import type { OnError } from '../protocol/errors.js';
import { listChanges$, toNotification } from './changes.js';
import type { ServedApps } from './settings.js';
import { Watches } from './watches.js';

/** What a 2026 client hears on its `subscriptions/listen` of that id. */
export function modernNotices$(
  apps: ServedApps,
  { id, wanted }: { id: unknown; wanted: SubscriptionFilter },
  warn: OnError,
): Observable<JSONRPCNotification> {
  const updated$ = new Observable<string>((subscriber) => {
    const watches = new Watches(apps, (uri) => subscriber.next(uri), warn);
    for (const uri of wanted.resourceSubscriptions ?? []) watches.start(uri, apps);
    return watches;
  });
  const _meta = { [SUBSCRIPTION_ID_META_KEY]: id };
  return merge(
    listChanges$(apps, wanted),
    updated$.pipe(map((uri) => ({ kind: 'resource_updated' as const, uri }))),
  ).pipe(
    map(toNotification),
    map(({ method, params }) => ({ jsonrpc: '2.0', method, params: { ...params, _meta } })),
  );
}
