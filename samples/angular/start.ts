// Runs `tesseron-rx bridge` and the sample's backend on free ports, and `ng serve` with its proxy
// pointed at them. Arguments go to `ng serve`.
import { spawn, type ChildProcess, type SpawnOptions } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { fileURLToPath } from 'node:url';
import { firstValueFrom, fromEvent, merge } from 'rxjs';
import { api } from './api.js';

const here = (path: string): string => fileURLToPath(new URL(path, import.meta.url));
const node = (args: string[], options: SpawnOptions): ChildProcess =>
  spawn(process.execPath, args, { cwd: here('.'), ...options });

const bridge = node(['--import', 'tsx', here('../../lib/cli/main.ts'), 'bridge', '--port', '0'], {
  stdio: ['ignore', 'inherit', 'pipe'],
});
const messages = bridge.stderr!;
messages.pipe(process.stderr);
const [, BRIDGE_PORT] = /:(\d+)\//.exec(String(await once(messages, 'data'))) ?? [];

const backend = createServer(api).listen(0, '127.0.0.1').unref();
await once(backend, 'listening');
const API_PORT = String((backend.address() as AddressInfo).port);

const server = node(
  [here('node_modules/@angular/cli/bin/ng.js'), 'serve', ...process.argv.slice(2)],
  {
    stdio: 'inherit',
    env: { ...process.env, BRIDGE_PORT, API_PORT },
  },
);

await firstValueFrom(
  merge(
    fromEvent(process, 'SIGINT'),
    fromEvent(process, 'SIGTERM'),
    fromEvent(bridge, 'exit'),
    fromEvent(server, 'exit'),
  ),
);
process.exitCode = server.exitCode || bridge.exitCode || 0;
bridge.kill();
// On SIGTERM, the esbuild process under `ng serve` prints a stack dump.
server.kill('SIGINT');
