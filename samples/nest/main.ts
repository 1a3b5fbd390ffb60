import { NestFactory } from '@nestjs/core';
import { OrdersModule } from './orders-module.js';
import { USERS } from './users.js';

const app = await NestFactory.create(OrdersModule, { logger: ['error', 'warn'] });
app.enableShutdownHooks();
// The tokens are no secret, so other machines stay out.
await app.listen(process.env.PORT ?? 3000, '127.0.0.1');

console.log(`Orders serves MCP at ${await app.getUrl()}/mcp`);
for (const [token, { id }] of USERS) console.log(`  as ${id}: Authorization: Bearer ${token}`);
