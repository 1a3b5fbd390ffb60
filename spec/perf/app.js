import { map, NEVER, of, range, takeLast } from 'rxjs';
import { action, createApp } from 'tesseron-rx';
import { input, PROGRESS_FRAMES, progressAt, work } from './work.js';

const handlers = {
  plain: work,
  async: async (value) => work(value),
  observable: (value) => of(value).pipe(map(work)),
  progress: (value, ctx) =>
    range(PROGRESS_FRAMES).pipe(
      ctx.trackProgress(progressAt),
      takeLast(1),
      map(() => work(value)),
    ),
  endless: () => NEVER,
  asking: (value, ctx) => ctx.confirm$('Go on?').pipe(map((agreed) => agreed && work(value))),
};

export function benchApp() {
  const app = createApp({ id: 'bench', name: 'Bench' });
  app.register(
    ...Object.entries(handlers).map(([name, handler]) => action({ name, input, handler })),
  );
  app.register(action({ name: 'wrapped', input, handler: work, use: [(_, next) => next()] }));
  return app;
}

export const invokeFrame = (name, n, input) => ({
  jsonrpc: '2.0',
  id: n,
  method: 'actions/invoke',
  params: { name, invocationId: `inv-${n}`, input },
});

export const welcomeFrame = ({ id }) => ({
  jsonrpc: '2.0',
  id,
  result: {
    sessionId: 'bench',
    protocolVersion: '1.2.0',
    agent: { id: 'bench', name: 'Bench' },
    capabilities: { streaming: true, subscriptions: true, sampling: true, elicitation: true },
  },
});
