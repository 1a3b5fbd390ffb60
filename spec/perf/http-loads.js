import { setTimeout as delay } from 'node:timers/promises';
import { connect, inFlight, startServer } from './http-client.js';
import { interleave, median, note, ratios, report, scaled, timed } from './rounds.js';
import { check, inputFor } from './work.js';

const SESSION_IDLE_MS = 3000;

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

/** A 2026 client. The SDK builds an `McpServer` for each of its requests. */
export async function httpThroughput() {
  for (const { tools, targets } of [
    { tools: 20, targets: { McpServer: 3, 'node:http': 0.65 } },
    { tools: 200, targets: { McpServer: 6 } },
  ]) {
    const peers = Object.keys(targets);
    const [ours, unauthenticated, ...theirs] = await race(
      ['tesseron-rx', 'no authenticate', ...peers],
      { era: 2026, tools },
    );
    for (const [index, peer] of peers.entries()) {
      report(`${tools} tools / ${peer}`, ratios(ours, theirs[index]), '×', {
        atLeast: targets[peer],
      });
      report('  with no authenticate', ratios(unauthenticated, theirs[index]), '×');
    }
  }
}

/** A 2025 client. The SDK builds one `McpServer` for its whole session. */
export async function httpSessionThroughput() {
  const contenders = ['tesseron-rx', 'no authenticate', 'McpServer in a session'];
  const [ours, unauthenticated, sdk] = await race(contenders, { era: 2025, tools: 20 });
  report('20 tools / McpServer', ratios(ours, sdk), '×', { atLeast: 2.5 });
  report('  with no authenticate', ratios(unauthenticated, sdk), '×');
}

/** Starts calls on a schedule, however late their answers are, and times each from when it was due. */
async function percentile99(call, perSecond, calls) {
  const [answers, start] = [[], performance.now()];
  while (answers.length < calls) {
    const dueAt = start + (answers.length * 1000) / perSecond;
    if (dueAt > performance.now()) await delay(1);
    else answers.push(call(answers.length).then(() => performance.now() - dueAt));
  }
  return (await Promise.all(answers)).sort((a, b) => a - b)[Math.floor(calls * 0.99)];
}

/** Both servers check a token and a zod input. A client holds 256 connections at most. */
export async function httpLatency() {
  for (const [era, sdk] of [
    [2026, 'McpServer'],
    [2025, 'McpServer in a session'],
  ]) {
    const perSecond = median((await race(['tesseron-rx'], { era, tools: 20 }))[0]) / 2;
    const [runs, stops] = [{}, []];
    for (const contender of ['tesseron-rx', sdk]) {
      const server = await startServer({ contender, tools: 20, checksTokens: true });
      const client = await connect(server.url, era);
      const call = async (n) => check(await client.call('tool_7', inputFor(n)), n);
      runs[contender] = () => percentile99(call, perSecond, scaled(2500));
      stops.push(() => (client.drop(), server.stop()));
    }
    for (const [name, rounds] of Object.entries(await interleave(runs)))
      report(`${era}, ${perSecond.toFixed(0)}/s, p99 of ${name.split(' ')[0]}`, rounds, ' ms');
    await Promise.all(stops.map((stop) => stop()));
  }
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
