import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { createInterface } from 'node:readline';
import { expect } from 'chai';
import { Redis } from 'ioredis';
import { fromEvent, noop } from 'rxjs';
import { until } from './apps.js';
import { afterTest } from './cleanup.js';

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as any;
  await once(server.close(), 'close');
  return port;
}

/** A Redis of the test's own, which keeps nothing on disk. */
export async function startRedis(port?) {
  port ??= await freePort();
  const child = spawn('redis-server', [
    '--port',
    port,
    '--bind',
    '127.0.0.1',
    '--save',
    '',
    '--dir',
    tmpdir(),
  ]);
  const exited = once(child, 'exit');
  exited.catch(noop);
  const ready = until(fromEvent(createInterface(child.stdout), 'line'), (line) =>
    line.includes('Ready to accept'),
  );
  await Promise.race([ready, exited.then(() => expect.fail('redis-server has exited'))]);
  const url = `redis://127.0.0.1:${port}`;
  return {
    url,
    port,
    freeze: () => child.kill('SIGSTOP'),
    thaw: () => child.kill('SIGCONT'),
    stop: () => (child.kill('SIGKILL'), exited),
    /** A connection that lasts for the current test. */
    client(options = {}) {
      const client = new Redis(url, options).on('error', noop);
      afterTest(() => client.disconnect());
      return client;
    },
  };
}
