import { Inject, Injectable, UseGuards } from '@nestjs/common';
import { concatMap, from, map, timer, toArray, type Observable } from 'rxjs';
import type { ActionContext, Principal } from 'tesseron-rx';
import { AgentAction, AgentResource } from 'tesseron-rx/nest';
import * as z from 'zod';
import { OrderStore, type Order } from './order-store.js';
import { RefundGuard } from './users.js';

/** Stands in for a slow payment service. */
const ROW_MS = 100;

const Rows = z.object({
  rows: z.array(z.object({ item: z.string().min(1), cents: z.int().positive() })).max(100),
});
const OrderId = z.object({ id: z.int() });

/** What agents can do with orders. `authenticate` has made sure that there is a principal. */
@Injectable()
export class Orders {
  constructor(@Inject(OrderStore) private readonly store: OrderStore) {}

  @AgentResource({ uri: 'orders://mine', description: 'Your own orders' })
  mine({ principal }: { principal?: Principal }): Observable<readonly Order[]> {
    return this.store.ordersOf$(principal!.id);
  }

  @AgentAction({
    description: 'Imports orders, one row at a time',
    input: Rows,
    concurrency: 'concat',
    concurrencyKey: (_, { principal }) => principal!.id,
  })
  importOrders({ rows }: z.infer<typeof Rows>, ctx: ActionContext): Observable<Order[]> {
    return from(rows).pipe(
      concatMap((row) => timer(ROW_MS).pipe(map(() => this.store.add(ctx.principal!.id, row)))),
      ctx.trackProgress(({ item }, index) => ({
        message: `Imported ${item}`,
        percent: (100 * (index + 1)) / rows.length,
      })),
      toArray(),
    );
  }

  @AgentAction({
    description: 'Refunds one of your orders, once you have agreed',
    input: OrderId,
    annotations: { destructive: true },
  })
  @UseGuards(RefundGuard)
  refund({ id }: z.infer<typeof OrderId>, ctx: ActionContext): Observable<Order> {
    const user = ctx.principal!.id;
    const order = this.store.findPaid(user, id);
    return ctx
      .confirm$(`Refund $${(order.cents / 100).toFixed(2)} for ${order.item}?`, { strict: true })
      .pipe(map((hasAgreed) => (hasAgreed ? this.store.refund(user, id) : order)));
  }
}
