import { ConflictException, Injectable, NotFoundException } from '@nestjs/common';
import { BehaviorSubject, type Observable } from 'rxjs';

export interface Order {
  readonly id: number;
  readonly item: string;
  readonly cents: number;
  readonly status: 'paid' | 'refunded';
}

/** Each user's orders, in memory. */
@Injectable()
export class OrderStore {
  readonly #byUser = new Map<string, BehaviorSubject<readonly Order[]>>();
  #lastId = 0;

  constructor() {
    this.add('alice', { item: 'Kettle', cents: 3900 });
    this.add('bob', { item: 'Desk lamp', cents: 2450 });
  }

  ordersOf$(user: string): Observable<readonly Order[]> {
    return this.#ordersOf(user).asObservable();
  }

  add(user: string, { item, cents }: Pick<Order, 'item' | 'cents'>): Order {
    const orders$ = this.#ordersOf(user);
    const order: Order = { id: ++this.#lastId, item, cents, status: 'paid' };
    orders$.next([...orders$.getValue(), order]);
    return order;
  }

  findPaid(user: string, id: number): Order {
    const orders = this.#ordersOf(user).getValue();
    const order = orders.find((candidate) => candidate.id === id);
    if (!order) throw new NotFoundException(`You have no order ${id}`);
    if (order.status !== 'paid') throw new ConflictException(`Order ${id} is already refunded`);
    return order;
  }

  refund(user: string, id: number): Order {
    const refunded: Order = { ...this.findPaid(user, id), status: 'refunded' };
    const orders$ = this.#ordersOf(user);
    orders$.next(orders$.getValue().map((order) => (order.id === id ? refunded : order)));
    return refunded;
  }

  #ordersOf(user: string): BehaviorSubject<readonly Order[]> {
    if (!this.#byUser.has(user)) this.#byUser.set(user, new BehaviorSubject<readonly Order[]>([]));
    return this.#byUser.get(user)!;
  }
}
