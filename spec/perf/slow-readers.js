// What a flood of resource values costs a host, and the calls that share its connection.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { setImmediate } from 'node:timers/promises';
import { invokeFrame } from './app.js';
import { dial } from './driver.js';
import { report, scaled, timed } from './rounds.js';

/** A connection that watches the flooding resource. `lastValue` resolves when that has come. */
async function watchFlood() {
  const child = fork(new URL('flooding-host.js', import.meta.url), { execArgv: ['--expose-gc'] });
  const [endpoint] = await once(child, 'message');
  const line = await dial({ contender: 'tesseron-rx', endpoint });
  const answers = new Map();
  const lastValue = new Promise((resolve) => {
    line.onFrame = ({ id, params, result, error }) => {
      if (error) throw new Error(error.message);
      if (params?.value.left === 0) resolve();
      answers.get(id)?.(result.output);
    };
  });
  const params = { name: 'state', subscriptionId: 'state' };
  line.send({ jsonrpc: '2.0', id: 'watch', method: 'resources/subscribe', params });
  const call = (name, input) =>
    new Promise((resolve) => {
      answers.set(answers.size, resolve);
      line.send(invokeFrame(name, answers.size - 1, input));
    });
  return { call, lastValue, stop: () => (child.disconnect(), once(child, 'exit')) };
}

export async function stoppedReader() {
  const { call, lastValue, stop } = await watchFlood();
  const growth = call('flood', { values: scaled(70_000), perMs: 50, bytes: 2000 });
  await setImmediate();
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, scaled(4000));
  const [bytes] = await Promise.all([growth, lastValue]);
  await stop();
  report("the host's growth", [bytes / 1e6], ' MB', { atMost: 10 });
}

export async function callsInAFlood() {
  const { call, lastValue, stop } = await watchFlood();
  let isOver = false;
  void call('flood', { values: scaled(2_000_000), perMs: 500, bytes: 0 });
  void lastValue.then(() => (isOver = true));
  let longestMs = 0;
  while (!isOver) longestMs = Math.max(longestMs, await timed(() => call('ping')));
  await stop();
  report('the longest wait of a call', [longestMs], ' ms', { atMost: 1000 });
}
