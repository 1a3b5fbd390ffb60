import { NestFactory } from '@nestjs/core';
import { createServer } from 'vite';
import { OrdersModule } from '../nest/orders-module.js';

const api = await NestFactory.create(OrdersModule, { logger: ['error', 'warn'] });
api.enableShutdownHooks();
await api.listen(0, '127.0.0.1');

const page = await createServer({
  root: import.meta.dirname,
  logLevel: 'warn',
  resolve: { tsconfigPaths: true },
  optimizeDeps: { include: ['@modelcontextprotocol/client'] },
  server: {
    host: '127.0.0.1',
    port: Number(process.env.PORT ?? 5173),
    proxy: { '/mcp': await api.getUrl() },
  },
});
await page.listen();
console.log(`Open ${page.resolvedUrls?.local[0]}`);
