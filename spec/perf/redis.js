// What each kind of request costs a Redis that two replicas share.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { Redis } from 'ioredis';
import { connect, inFlight, startServer } from './http-client.js';
import { interleave, median, note, scaled, timed } from './rounds.js';
import { check, inputFor } from './work.js';

async function startRedis() {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address();
  await once(probe.close(), 'close');
  const child = spawn(
    'redis-server',
    ['--port', port, '--bind', '127.0.0.1', '--save', '', '--dir', tmpdir()],
    { stdio: 'ignore' },
  );
  const url = `redis://127.0.0.1:${port}`;
  const client = new Redis(url).on('error', () => 'It is still starting.');

  async function usage() {
    const info = await client.info('all');
    const read = (name) => Number(new RegExp(`^${name}:(.*)$`, 'm').exec(info)[1]);
    return {
      commands: read('total_commands_processed'),
      reads: read('total_reads_processed'),
      micros: (read('used_cpu_sys') + read('used_cpu_user')) * 1e6,
    };
  }
  return { url, usage, stop: () => (client.disconnect(), child.kill(), once(child, 'exit')) };
}

export async function onRedis() {
  const redis = await startRedis();
  const start = () => startServer({ contender: 'tesseron-rx', tools: 20, redisUrl: redis.url });
  const replicas = await Promise.all([start(), start()]);
  for (const { url } of replicas) while (!(await fetch(new URL('/health', url))).ok);
  const [here, there] = await Promise.all(replicas.map(({ url }) => connect(url, 2026)));
  const inSession = await connect(replicas[0].url, 2025);

  async function answerElsewhere(input) {
    const { requestState, inputRequests } = (await here.call('ask', input)).result;
    const inputResponses = { [Object.keys(inputRequests)[0]]: { action: 'accept', content: {} } };
    return there.call('ask', input, { requestState, inputResponses });
  }
  const load = (calls, call) => async () => {
    const before = await redis.usage();
    const ms = await timed(() => inFlight(calls, async (n) => check(await call(inputFor(n)), n)));
    const after = await redis.usage();
    const each = (name) => (after[name] - before[name]) / calls;
    return {
      rate: (calls * 1000) / ms,
      commands: each('commands'),
      reads: each('reads'),
      micros: each('micros'),
    };
  };
  const results = await interleave({
    'a 2026 call': load(scaled(2500), (input) => here.call('tool_7', input)),
    'a 2025 call': load(scaled(2500), (input) => inSession.call('tool_7', input)),
    'a forwarded answer': load(scaled(800), answerElsewhere),
    'a task': load(scaled(400), (input) => here.call('task', input)),
  });
  for (const client of [here, there, inSession]) client.drop();
  await Promise.all(replicas.map((replica) => replica.stop()));
  await redis.stop();

  for (const [name, rounds] of Object.entries(results)) {
    const [rate, commands, reads, micros] = ['rate', 'commands', 'reads', 'micros'].map((key) =>
      median(rounds.map((round) => round[key])),
    );
    const cost = `${commands.toFixed(1)} commands in ${reads.toFixed(1)} reads, ${micros.toFixed(0)} µs of Redis's CPU`;
    note(`${name.padEnd(20)} ${rate.toFixed(0).padStart(6)}/s, ${cost}`);
  }
}
