import { Module } from '@nestjs/common';
import { TesseronModule } from 'tesseron-rx/nest';
import { OrderStore } from './order-store.js';
import { Orders } from './orders.js';
import { userOf } from './users.js';

@Module({
  imports: [
    TesseronModule.forRoot({
      id: 'orders',
      name: 'Orders',
      http: {
        path: '/mcp',
        authenticate: (request) => userOf(request.headers.get('authorization')),
      },
    }),
  ],
  providers: [OrderStore, Orders],
})
export class OrdersModule {}
