// A host in a process of its own, for what cannot be seen from inside one: its memory, and a handler that blocks.
import { existsSync } from 'node:fs';
import { NEVER } from 'rxjs';
import { action, createApp } from 'tesseron-rx';
import { listen } from 'tesseron-rx/node';

const app = createApp({ id: 'busy', name: 'Busy' });
app.register(
  action({
    name: 'flood',
    handler(_, { progress }) {
      for (let step = 1; step <= 200_000; step++)
        progress({ message: String(step).padEnd(500), data: step });
      globalThis.gc();
      const { heapUsed, external } = process.memoryUsage();
      process.send(heapUsed + external);
      return NEVER;
    },
  }),
  action({
    name: 'block',
    handler({ file }, { progress }) {
      progress({ percent: 1 });
      while (!existsSync(file as string));
      return 'released';
    },
  }),
);
listen(app, { transport: process.argv[2] as any, manifestDir: false }).subscribe(
  (state) => state.status === 'unclaimed' && process.send(state),
);
process.on('SIGTERM', () => process.exit());
