import { Module } from '@nestjs/common';
import { TesseronModule } from 'tesseron-rx/nest';
import { redisBackplane } from 'tesseron-rx/redis';
import { History } from './history.js';
import { OrderStore } from './order-store.js';
import { Orders } from './orders.js';
import { userOf } from './users.js';

const { REDIS_URL } = process.env;

@Module({
  imports: [
    TesseronModule.forRoot({
      id: 'orders',
      name: 'Orders',
      http: {
        path: '/mcp',
        // With Redis, an export goes on after a restart.
        backplane: REDIS_URL ? redisBackplane(REDIS_URL) : undefined,
        authenticate: (request) => userOf(request.headers.get('authorization')),
      },
    }),
  ],
  providers: [OrderStore, Orders, History],
})
export class OrdersModule {}
