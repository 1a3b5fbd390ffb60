import { action, createApp } from 'tesseron-rx';
import { serveStdio } from 'tesseron-rx/mcp';

const app = createApp({ id: 'shop', name: 'Shop', version: '2.0.0', description: 'Sells things' });
app.register(
  action({ name: 'who', handler: (_, ctx) => ctx.principal }),
  action({ name: 'long', handler: () => 'x'.repeat(2000) }),
);
serveStdio(app, { principal: { id: 'ann' } }).subscribe();
