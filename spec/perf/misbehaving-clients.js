// How much of a server's memory a client can take up.
import { setTimeout as delay } from 'node:timers/promises';
import { connect, startServer } from './http-client.js';
import { report, scaled } from './rounds.js';

const HUGE = 'x'.repeat(3_000_000);
const times = (count, run) => Promise.all(Array.from({ length: count }, run));

/** Each gives the clients that it leaves connected. */
const MISDEEDS = {
  '40 sessions, 3 MB of name each': (url) =>
    times(scaled(40), () => connect(url, 2025, 'bench', HUGE)),
  '40 watches, 3 MB of URI each': (url) =>
    times(scaled(40), async () => {
      const client = await connect(url, 2026);
      (await client.watch(`bench://${HUGE}`)).on('error', () => 'It is dropped on purpose.');
      return client;
    }),
  async '200 unread results of 7 MB'(url) {
    const client = await connect(url, 2026);
    for (let n = 0; n < scaled(200); n++)
      (await client.post('tools/call', { name: 'large' })).on(
        'error',
        () => 'It is dropped on purpose.',
      );
    return [client];
  },
};

export async function misbehavingClients() {
  for (const [name, misdeed] of Object.entries(MISDEEDS)) {
    const server = await startServer({
      contender: 'tesseron-rx',
      tools: 0,
      limits: { resultChars: 8_000_000 },
    });
    const megabytes = async () => (await server.usage({ collectsGarbage: true })).heapBytes / 1e6;
    const before = await megabytes();
    const clients = await misdeed(server.url);
    await delay(scaled(500));
    report(name, [(await megabytes()) - before], ' MB');
    clients.forEach((client) => client.drop());
    await server.stop();
  }
}
