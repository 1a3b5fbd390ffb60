// The handler is made while the module loads, as users write it.
import { action, createApp } from 'tesseron-rx';
import { mcpHandler } from 'tesseron-rx/mcp';
import * as z from 'zod';

const app = createApp({ id: 'shop', name: 'Shop' });
app.register(
  action({
    name: 'double',
    input: z.object({ n: z.int() }),
    handler: ({ n }) => ({ doubled: n * 2 }),
  }),
  action({ name: 'ask', handler: (_, ctx) => ctx.confirm$('Sure?') }),
);

export default { fetch: mcpHandler(app, { authenticate: () => ({ id: 'me' }) }).fetch };
