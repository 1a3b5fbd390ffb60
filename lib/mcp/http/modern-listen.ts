import {
  isSpecType,
  SERVER_INFO_META_KEY,
  SUBSCRIPTION_ID_META_KEY,
  type JSONRPCRequest,
  type SubscriptionFilter,
} from '@modelcontextprotocol/server';
import { ErrorCode } from '../../protocol/errors.js';
import { messageOf } from '../../protocol/message-of.js';
import { modernNotices$ } from '../modern-notices.js';
import type { Service } from '../service.js';
import type { Visitor } from '../visitor.js';
import type { Answer, Exchange } from './exchange.js';
import { Refusal } from './refusal.js';
import { Reply } from './reply.js';

const LISTS = ['toolsListChanged', 'promptsListChanged', 'resourcesListChanged'] as const;

/** As much of a filter as this server knows of. */
function granted(asked: SubscriptionFilter): SubscriptionFilter {
  const { resourceSubscriptions } = asked;
  return {
    ...Object.fromEntries(LISTS.filter((list) => asked[list]).map((list) => [list, true])),
    ...(!!resourceSubscriptions?.length && { resourceSubscriptions }),
  };
}

/** Serves a 2026 client's `subscriptions/listen`, until it drops or the service stops. */
export function serveListen(
  service: Service,
  exchange: Exchange,
  { apps, owner }: Visitor,
  { id, params }: JSONRPCRequest,
): Promise<Answer> {
  const { info, warn } = service.settings;
  if (!isSpecType.SubscriptionFilter(params?.notifications))
    throw new Refusal(200, 'notifications must be a subscription filter', {
      id,
      code: ErrorCode.InvalidParams,
    });
  const wanted = granted(params.notifications);
  try {
    exchange.add(service.subscriptions.take(owner, wanted.resourceSubscriptions?.length));
  } catch (error) {
    throw new Refusal(200, messageOf(error), { id, code: ErrorCode.InternalError });
  }

  const reply = new Reply(exchange, warn);
  const _meta = { [SUBSCRIPTION_ID_META_KEY]: id };
  const result = { resultType: 'complete', _meta: { ..._meta, [SERVER_INFO_META_KEY]: info } };
  reply.send({
    jsonrpc: '2.0',
    method: 'notifications/subscriptions/acknowledged',
    params: { notifications: wanted, _meta },
  });
  exchange.add(
    modernNotices$(apps, { id, wanted }, warn).subscribe((notice) => reply.send(notice)),
  );
  exchange.add(service.closed$.subscribe(() => reply.end({ jsonrpc: '2.0', id, result })));
  return reply.answer;
}
