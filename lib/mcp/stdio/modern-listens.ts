import {
  SUBSCRIPTION_ID_META_KEY,
  type JSONRPCMessage,
  type SubscriptionFilter,
} from '@modelcontextprotocol/server';
import { noop, Subscription } from 'rxjs';
import type { OnError } from '../../protocol/errors.js';
import { modernNotices$ } from '../modern-notices.js';
import type { ServedApps } from '../settings.js';
import type { StdioTransport } from './stdio-transport.js';

const paramsOf = (message: JSONRPCMessage, method: string) =>
  'method' in message && message.method === method ? message.params : undefined;

/** The SDK answers `subscriptions/listen` by itself, so only the wire tells what is wanted. */
export function serveListens(
  transport: StdioTransport,
  apps: ServedApps,
  warn: OnError,
): Subscription {
  const listens = new Map<unknown, Subscription>();

  function end(id: unknown): void {
    listens.get(id)?.unsubscribe();
    listens.delete(id);
  }

  function begin(id: unknown, wanted: SubscriptionFilter): void {
    const notices$ = modernNotices$(apps, { id, wanted }, warn);
    end(id);
    listens.set(
      id,
      notices$.subscribe((notice) => void transport.send(notice).catch(noop)),
    );
  }

  const serving = new Subscription(() => [...listens.keys()].forEach(end));
  serving.add(
    transport.sent$.subscribe((message) => {
      const granted = paramsOf(message, 'notifications/subscriptions/acknowledged');
      if (granted)
        begin(
          granted._meta?.[SUBSCRIPTION_ID_META_KEY],
          granted.notifications as SubscriptionFilter,
        );
    }),
  );
  serving.add(
    transport.received$.subscribe((message) => {
      const cancel = paramsOf(message, 'notifications/cancelled');
      // The SDK takes its messages in turn, so it may have yet to grant what this one cancels.
      if (cancel) setImmediate(end, cancel.requestId);
    }),
  );
  return serving;
}
