import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { startHost } from './driver.js';
import { interleave, median, note, ratios, report, scaled, timed } from './rounds.js';
import { check, inputFor } from './work.js';

export async function throughGateway() {
  const calls = scaled(3000);
  const home = mkdtempSync(join(tmpdir(), 'tesseron-bench-'));
  const host = await startHost('tesseron-rx', {
    manifestDir: join(home, '.tesseron', 'instances'),
  });
  const clients = [];

  async function latencyOf(script, ...args) {
    const client = new Client({ name: 'bench', version: '1.0.0' });
    clients.push(client);
    const path = fileURLToPath(new URL(script, import.meta.url));
    const env = { HOME: home, USERPROFILE: home };
    await client.connect(
      new StdioClientTransport({ command: process.execPath, args: [path, ...args], env }),
    );
    await client.listTools();
    return async () => {
      const ms = await timed(async () => {
        for (let n = 1; n <= calls; n++) {
          check(
            (await client.callTool({ name: 'bench__plain', arguments: inputFor(n) }))
              .structuredContent,
            n,
          );
        }
      });
      return (ms * 1000) / calls;
    };
  }

  const { gateway, direct } = await interleave({
    gateway: await latencyOf('../../dist/cli/main.js', 'gateway', '--trust', 'bench'),
    direct: await latencyOf('direct-mcp-server.js'),
  });
  await Promise.all([host.stop(), ...clients.map((client) => client.close())]);
  rmSync(home, { recursive: true });
  note(
    `${median(gateway).toFixed(0)} µs through the gateway, ${median(direct).toFixed(0)} µs direct`,
  );
  report('gateway / direct', ratios(gateway, direct), '×', { atMost: 2 });
}
