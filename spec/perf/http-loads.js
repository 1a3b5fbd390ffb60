import { setTimeout as delay } from 'node:timers/promises';
import { connect, startServer } from './http-client.js';
import { interleave, median, note, ratios, report, scaled, timed } from './rounds.js';
import { check, inputFor } from './work.js';

const IN_FLIGHT = 16;
const SESSION_IDLE_MS = 3000;

/** Runs `task(n)` for n from 1 to `count`, 16 at a time. */
function inFlight(count, task) {
  let n = 0;
  const takeTasks = async () => {
    while (n < count) await task(++n);
  };
  return Promise.all(Array.from({ length: IN_FLIGHT }, takeTasks));
}

/** Prints each contender's rate and cost, and gives the rates by round. */
async function race(contenders, { era, tools }) {
  const calls = scaled(2500);
  const stops = [];
  const runs = {};
  for (const contender of contenders) {
    const server = await startServer({ contender, tools });
    const client = await connect(server.url, era);
    const call = async (n) => check(await client.call('tool_7', inputFor(n)), n);
    stops.push(() => (client.drop(), server.stop()));
    runs[contender] = async () => {
      const before = await server.usage();
      const rate = (calls * 1000) / (await timed(() => inFlight(calls, call)));
      return { rate, cpu: ((await server.usage()).cpuMicros - before.cpuMicros) / calls };
    };
  }
  const results = Object.entries(await interleave(runs));
  await Promise.all(stops.map((stop) => stop()));
  return results.map(([name, rounds]) => {
    const rates = rounds.map(({ rate }) => rate);
    const rate = Math.round(median(rates)).toLocaleString('en').padStart(8);
    const cpu = median(rounds.map(({ cpu }) => cpu)).toFixed(0);
    note(`${name.padEnd(24)} ${rate} calls/s, ${cpu} µs of server CPU a call`);
    return rates;
  });
}

const noteRatio = (what, ours, theirs) =>
  note(`${what.padEnd(36)} ${median(ratios(ours, theirs)).toFixed(2)}×`);

/** A 2026 client. The SDK builds an `McpServer` for each of its requests. */
export async function httpThroughput() {
  for (const { tools, atLeast } of [
    { tools: 20, atLeast: 1.3 },
    { tools: 200, atLeast: 3 },
  ]) {
    const contenders = ['tesseron-rx', 'McpServer', 'tuned McpServer', 'node:http'];
    const [ours, sdk, tuned, bare] = await race(contenders, { era: 2026, tools });
    report(`${tools} tools / McpServer`, ratios(ours, sdk), '×', { atLeast });
    noteRatio(`${tools} tools / tuned McpServer`, ours, tuned);
    noteRatio(`${tools} tools / node:http`, ours, bare);
  }
}

/** A 2025 client. The SDK builds one `McpServer` for its whole session. */
export async function httpSessionThroughput() {
  const contenders = ['tesseron-rx', 'McpServer in a session'];
  const [ours, sdk] = await race(contenders, { era: 2025, tools: 20 });
  noteRatio('20 tools / McpServer', ours, sdk);
}

const updated = (stream) =>
  new Promise((resolve) => {
    let heard = '';
    stream.on('data', (text) => (heard += text).includes('resources/updated') && resolve());
    stream.on('error', () => 'It is dropped on purpose.');
  });

/** Each client is a principal of its own. A first wave pays for what is compiled and cached once. */
export async function httpWatchers() {
  const count = scaled(1000);
  for (const era of [2026, 2025]) {
    const limits = { sessionIdleMs: SESSION_IDLE_MS };
    const server = await startServer({ contender: 'tesseron-rx', tools: 0, limits });
    const operator = await connect(server.url, 2026);
    const touch = async () => (await operator.call('touch', {})).watchers;
    const megabytes = async () => (await server.usage({ collectsGarbage: true })).heapBytes / 1e6;

    async function wave(name) {
      const [clients, updates] = [[], []];
      await inFlight(count, async (n) => {
        const client = await connect(server.url, era, `${name}-${n}`);
        clients.push(client);
        updates.push(updated(await client.watch('bench://state')));
      });
      const fanOutMs = await timed(async () => {
        const watchers = await touch();
        if (watchers !== count) throw new Error(`${watchers} of ${count} clients are watching`);
        await Promise.all(updates);
      });
      const held = await megabytes();
      clients.forEach((client) => client.drop());
      await delay(SESSION_IDLE_MS + 1000);
      if ((await touch()) > 0) throw new Error('A watch has outlived its client');
      return { fanOutMs, held, left: await megabytes() };
    }

    const { left: before } = await wave('first');
    const { fanOutMs, held, left } = await wave('second');
    operator.drop();
    await server.stop();
    const [each, heaps] = [((held - before) * 1000) / count, [before, held, left]];
    note(`${era}: ${each.toFixed(1)} KB a client; all hear an update in ${fanOutMs.toFixed(0)} ms`);
    note(`${era}: ${heaps.map((mb) => mb.toFixed(1)).join(', ')} MB before, held and dropped`);
    report(`${era}: growth`, [left - before], ' MB', { atMost: 1 });
  }
}
